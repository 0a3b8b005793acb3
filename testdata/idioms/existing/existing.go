package existing

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/idioms/api"
)

var (
	ctx = context.TODO()
	key client.ObjectKey
)

func fetch(c client.Client, into client.Object) error { return c.Get(ctx, key, into) }

func save(c client.Client, object client.Object) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error { return c.Update(ctx, object) })
}

func Claim(c client.Client, g *api.Gizmo) error {
	account := &corev1.ServiceAccount{}
	_ = fetch(c, account)
	_ = controllerutil.SetOwnerReference(g, account, nil) // want must-delete:ServiceAccount
	return save(c, account)
}

func CreateOrAdopt(c client.Client, g *api.Gizmo) {
	lease := &coordinationv1.Lease{}
	_ = controllerutil.SetOwnerReference(g, lease, nil)
	if c.Create(ctx, lease) == nil {
		return
	}
	existing := &coordinationv1.Lease{}
	_ = c.Get(ctx, key, existing)
	_ = controllerutil.SetOwnerReference(g, existing, nil) // want may-delete:Lease
	_ = c.Update(ctx, existing)
}

func CreateThenUpdate(c client.Client, w *api.Widget) error {
	deployment := &appsv1.Deployment{}
	if err := c.Get(ctx, key, deployment); errors.IsNotFound(err) {
		_ = controllerutil.SetOwnerReference(w, deployment, nil)
		if err := c.Create(ctx, deployment); err != nil {
			return err
		}
	}
	return c.Update(ctx, deployment)
}

func OnlyTheSpec(c client.Client, w *api.Widget) {
	desired, found := &appsv1.Deployment{}, &appsv1.Deployment{}
	_ = controllerutil.SetOwnerReference(w, desired, nil)
	_ = c.Get(ctx, key, found)
	found.Spec = desired.Spec
	_ = c.Update(ctx, found)
	_ = c.Status().Update(ctx, desired)
}

func Mutated(c client.Client, w *api.Widget) {
	role := &rbacv1.Role{}
	_, _ = ctrl.CreateOrUpdate(ctx, c, role, func() error {
		return controllerutil.SetOwnerReference(w, role, nil) // want may-delete:Role
	})
	binding := &rbacv1.RoleBinding{}
	_ = controllerutil.SetOwnerReference(w, binding, nil)
	_, _ = controllerutil.CreateOrPatch(ctx, c, binding, func() error { return nil })
}

func MutatedWhenNew(c client.Client, w *api.Widget) {
	role := &rbacv1.Role{}
	_, _ = ctrl.CreateOrUpdate(ctx, c, role, func() error {
		if role.CreationTimestamp.IsZero() {
			return controllerutil.SetOwnerReference(w, role, nil)
		}
		return nil
	})
}

func Patched(c client.Client, clientset kubernetes.Interface) {
	patch := []byte(`[{"op":"remove","path":"/metadata/ownerReferences"}]`) // want may-delete:Endpoints
	_ = c.Patch(ctx, &corev1.Endpoints{}, client.RawPatch(types.JSONPatchType, patch))
	patch = []byte(`{"metadata":{"ownerReferences":null}}`) // want may-delete:ReplicaSet
	_, _ = clientset.AppsV1().ReplicaSets("").Patch(ctx, "name", types.MergePatchType, patch, metav1.PatchOptions{})
	patch = []byte(`{"metadata":{"labels":null}}`)
	_ = c.Patch(ctx, &corev1.Node{}, client.RawPatch(types.MergePatchType, patch))
}

func Released(c client.Client, w *api.Widget) {
	claim := &corev1.PersistentVolumeClaim{}
	_ = c.Get(ctx, key, claim)
	before := claim.DeepCopy()
	// +ownerrbac:allow-delete
	claim.OwnerReferences = nil // want requested-may-delete:PersistentVolumeClaim
	_ = c.Patch(ctx, claim, client.MergeFrom(before))
}

func metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node"}}} // want may-delete:Service
}

func Applied(c client.Client, clientset kubernetes.Interface) {
	_ = c.Patch(ctx, &corev1.Service{ObjectMeta: metadata()}, client.Apply)

	set := applyappsv1.StatefulSet("name", "namespace")
	set.WithOwnerReferences(applymetav1.OwnerReference().WithAPIVersion("v1").WithKind("Node")) // want may-delete:StatefulSet
	_, _ = clientset.AppsV1().StatefulSets("namespace").Apply(ctx, set, metav1.ApplyOptions{})
}

func ThroughClientset(clientset kubernetes.Interface, g *api.Gizmo) {
	quota, _ := clientset.CoreV1().ResourceQuotas("").Get(ctx, "name", metav1.GetOptions{})
	_ = controllerutil.SetOwnerReference(g, quota, nil) // want must-delete:ResourceQuota
	_, _ = clientset.CoreV1().ResourceQuotas("").Update(ctx, quota, metav1.UpdateOptions{})
}

func TypeMetas(c client.Client, clientset kubernetes.Interface, manager ctrl.Manager, pod *corev1.Pod) {
	direct, _ := clientset.CoreV1().Namespaces().Get(ctx, "name", metav1.GetOptions{})
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: direct.APIVersion, Kind: direct.Kind}} // want empty-owner-kind
	_ = controllerutil.SetOwnerReference(direct, pod, nil)

	repaired, _ := clientset.CoreV1().Namespaces().Get(ctx, "name", metav1.GetOptions{})
	repaired.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: repaired.APIVersion, Kind: repaired.Kind}}

	cached := &corev1.Namespace{}
	_ = c.Get(ctx, key, cached)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: cached.APIVersion, Kind: cached.Kind}}

	uncached := &corev1.Namespace{}
	_ = manager.GetAPIReader().Get(ctx, key, uncached)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: uncached.APIVersion, Kind: uncached.Kind}} // want empty-owner-kind

	created := &corev1.Namespace{}
	_ = c.Create(ctx, created)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(created, created.GroupVersionKind())} // want /Namespace empty-owner-kind
}

func AnotherIsNew(c client.Client, w *api.Widget) {
	role := &rbacv1.Role{}
	_, _ = ctrl.CreateOrUpdate(ctx, c, role, func() error {
		if w.UID == "" {
			_ = controllerutil.SetOwnerReference(w, role, nil) // want may-delete:Role
		}
		if created := role.GetCreationTimestamp(); !created.IsZero() {
			return nil
		}
		return controllerutil.SetOwnerReference(w, role, nil)
	})
}

func CreatedOrFound(c client.Client, w *api.Widget) error {
	limits := &corev1.LimitRange{}
	_ = controllerutil.SetOwnerReference(w, limits, nil) // want may-delete:LimitRange
	if failure := c.Create(ctx, limits); !errors.IsAlreadyExists(failure) {
		return failure
	}
	return c.Update(ctx, limits)
}
