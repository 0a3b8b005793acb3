apiVersion: v1
kind: PodTemplate
metadata: {name: first}
template: {spec: {containers: [{name: app, image: app}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: scraper}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: guest}
rules: [{apiGroups: [""], resources: [limitranges], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: guest}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: guest}
subjects: [{kind: User, name: guest}]
