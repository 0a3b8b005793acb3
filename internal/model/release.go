package model

// KubernetesMinor is the newest Kubernetes 1.x release that this tool knows: that of its k8s.io/api module.
const KubernetesMinor = 38
