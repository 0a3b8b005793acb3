package main

import (
	"context"
	"errors"
	"io"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
)

var widgets = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

func runClientGo(ctx context.Context, config *rest.Config) error {
	typed, loose, partial := kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config), metadata.NewForConfigOrDie(config)
	deployments := typed.AppsV1().Deployments(namespace)
	return errors.Join(
		second(deployments.Patch(ctx, "none", types.MergePatchType, []byte("{}"), metav1.PatchOptions{})),
		second(deployments.UpdateStatus(ctx, &appsv1.Deployment{ObjectMeta: named("none")}, metav1.UpdateOptions{})),
		second(deployments.GetScale(ctx, "none", metav1.GetOptions{})),
		second(typed.CoreV1().Pods(namespace).GetLogs("none", &corev1.PodLogOptions{}).DoRaw(ctx)),
		authorized(typed.PolicyV1().Evictions(namespace).Evict(ctx, &policyv1.Eviction{ObjectMeta: named("none")})),
		second(loose.Resource(widgets).Namespace(namespace).Get(ctx, "none", metav1.GetOptions{})),
		authorized(partial.Resource(appsv1.SchemeGroupVersion.WithResource("controllerrevisions")).Namespace(namespace).Delete(ctx, "none", metav1.DeleteOptions{})),
		second(typed.CoreV1().RESTClient().Get().Resource("nodes").Name("none").SubResource("proxy").Suffix("stats").DoRaw(ctx)),
		second(typed.RESTClient().Get().AbsPath("/apis/storage.k8s.io/v1", "volumeattachments").DoRaw(ctx)),
		second(typed.Discovery().ServerGroups()), second(typed.Discovery().ServerVersion()),
		execute(ctx, config, typed),
	)
}

// execute opens a stream each way. No kubelet answers, so only the audit log shows the requests.
func execute(ctx context.Context, config *rest.Config, typed kubernetes.Interface) error {
	request := typed.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name("none")
	request = request.SubResource("exec").Param("command", "true").Param("stdout", "true")
	spdy, spdyErr := remotecommand.NewSPDYExecutor(config, http.MethodPost, request.URL())
	socket, socketErr := remotecommand.NewWebSocketExecutor(config, http.MethodGet, request.URL().String())
	if err := errors.Join(spdyErr, socketErr); err != nil {
		return err
	}
	streams := remotecommand.StreamOptions{Stdout: io.Discard}
	return errors.Join(authorized(spdy.StreamWithContext(ctx, streams)), authorized(socket.StreamWithContext(ctx, streams)))
}

func runInformers(ctx context.Context, config *rest.Config) error {
	typed := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	loose := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0)
	typed.Core().V1().ReplicationControllers().Informer()
	lister := typed.Apps().V1().ReplicaSets().Lister()
	loose.ForResource(widgets)
	typed.Start(ctx.Done())
	loose.Start(ctx.Done())
	typed.WaitForCacheSync(ctx.Done())
	loose.WaitForCacheSync(ctx.Done())
	return errors.Join(ctx.Err(), second(lister.List(labels.Everything())))
}
