apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: backup-system
resources:
  - crd/backup.example.com_backuppolicies.yaml
  - manager/manager.yaml
  - rbac/role.yaml
  - rbac/binding.yaml
