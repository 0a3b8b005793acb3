kind: ConfigMap
metadata:
  ownerReferences:
  - apiVersion: v1
    kind: Secret
  - apiVersion: example.com/v1
    blockOwnerDeletion: true
    kind: Gadget
    name: {{ .Name }}
