apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: backup-operator
rules:
  # What users ask for.
  - apiGroups: [backup.example.com]
    resources: [backuppolicies]
    verbs: [get, list, watch]
  # What the operator makes of it.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch, create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
