apiVersion: v1
kind: Namespace
metadata:
  name: backup-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup-operator
spec:
  selector:
    matchLabels: {app: backup-operator}
  template:
    metadata:
      labels: {app: backup-operator}
    spec:
      serviceAccountName: backup-operator
      containers:
        - name: manager
          image: backup-operator:latest
