apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator
rules:
- apiGroups: [example.com]
  resources: [widgets]
  verbs: [get, list, watch, update]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, update]
