package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

type reconciler struct {
	client.Client
	manager ctrl.Manager
	metrics string
	done    chan error
}

func runManager(ctx context.Context, config *rest.Config) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	free.Close()
	manager, err := ctrl.NewManager(config, ctrl.Options{
		LeaderElection: true, LeaderElectionID: fresh, LeaderElectionNamespace: namespace, RetryPeriod: new(200 * time.Millisecond),
		Client:  client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		Metrics: server.Options{BindAddress: free.Addr().String(), SecureServing: true, FilterProvider: filters.WithAuthenticationAndAuthorization},
	})
	if err != nil {
		return err
	}
	r := &reconciler{manager.GetClient(), manager, free.Addr().String(), make(chan error, 2)}
	_, informerErr := manager.GetCache().GetInformer(ctx, &nodev1.RuntimeClass{})
	err = errors.Join(informerErr,
		manager.GetFieldIndexer().IndexField(ctx, &batchv1.CronJob{}, "none", func(client.Object) []string { return nil }),
		ctrl.NewControllerManagedBy(manager).For(&corev1.PodTemplate{}).Owns(&appsv1.DaemonSet{}).
			Watches(&batchv1.Job{}, &handler.EnqueueRequestForObject{}).
			WatchesRawSource(source.Kind(manager.GetCache(), &discoveryv1.EndpointSlice{}, &handler.TypedEnqueueRequestForObject[*discoveryv1.EndpointSlice]{})).
			Complete(r))
	if err != nil {
		return err
	}
	go func() { r.done <- errors.Join(manager.Start(ctx), ctx.Err()) }()
	return <-r.done
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	r.done <- errors.Join(r.read(ctx, request.NamespacedName), r.upsert(ctx), r.scrape(ctx), r.announce(ctx, request.NamespacedName))
	return ctrl.Result{}, nil
}

// fetch serves a cached and an uncached reader, each with its own kind.
func fetch(ctx context.Context, reader client.Reader, key client.ObjectKey, object client.Object) error {
	return authorized(reader.Get(ctx, key, object))
}

func (r *reconciler) read(ctx context.Context, key client.ObjectKey) error {
	partial, partials := &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{}
	partial.SetGroupVersionKind(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"))
	partials.SetGroupVersionKind(storagev1.SchemeGroupVersion.WithKind("CSIDriverList"))
	loose, looseList := &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	loose.SetGroupVersionKind(autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"))
	looseList.SetGroupVersionKind(storagev1.SchemeGroupVersion.WithKind("CSINodeList"))
	return errors.Join(
		fetch(ctx, r.Client, key, &networkingv1.Ingress{}), r.List(ctx, &networkingv1.IngressClassList{}),
		fetch(ctx, r.manager.GetAPIReader(), key, &schedulingv1.PriorityClass{}), r.manager.GetAPIReader().List(ctx, &storagev1.StorageClassList{}),
		authorized(r.Get(ctx, key, partial)), r.List(ctx, partials),
		authorized(r.Get(ctx, key, loose)), r.List(ctx, looseList),
		authorized(r.Get(ctx, key, &corev1.Secret{})), r.List(ctx, &corev1.SecretList{}),
	)
}

func (r *reconciler) upsert(ctx context.Context) error {
	for _, label := range []string{"first", "second"} {
		settings := &corev1.ConfigMap{ObjectMeta: named(fresh)}
		_, err := controllerutil.CreateOrUpdate(ctx, r.Client, settings, func() error {
			settings.Labels = map[string]string{"round": label}
			return nil
		})
		if err != nil {
			return err
		}
		// The cache must have seen it, or it would be created again.
		for ctx.Err() == nil && r.Get(ctx, client.ObjectKeyFromObject(settings), settings) != nil {
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

// scrape asks this program's own metrics endpoint, which has the server review the token and its access.
func (r *reconciler) scrape(ctx context.Context) error {
	token := &authenticationv1.TokenRequest{}
	if err := r.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("scraper")}, token); err != nil {
		return err
	}
	web := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+r.metrics+"/metrics", nil)
		request.Header.Set("Authorization", "Bearer "+token.Status.Token)
		if response, err := web.Do(request); err == nil {
			return response.Body.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	return ctx.Err()
}

// announce repeats an event, which a recorder then patches. Recorders write in the background.
func (r *reconciler) announce(ctx context.Context, key client.ObjectKey) error {
	subject := &corev1.PodTemplate{}
	if err := r.Get(ctx, key, subject); err != nil {
		return err
	}
	older, newer := r.manager.GetEventRecorderFor("whole"), r.manager.GetEventRecorder("whole")
	for range 3 {
		older.Event(subject, corev1.EventTypeNormal, "Seen", "seen")
		newer.Eventf(subject, nil, corev1.EventTypeNormal, "Noted", "Note", "noted")
		time.Sleep(time.Second)
	}
	return nil
}
