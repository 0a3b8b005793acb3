apiVersion: v1
kind: Endpoints
metadata: {name: replaced, namespace: default}
