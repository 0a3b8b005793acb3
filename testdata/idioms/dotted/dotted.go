package dotted

import (
	. "k8s.io/api/apps/v1"
	. "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func Dotted(d *Deployment) {
	_ = SetOwnerReference(d, &ReplicaSet{}, nil, WithBlockOwnerDeletion(true)) // want apps/Deployment
}
