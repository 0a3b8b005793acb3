// Command whole makes each kind of call once, and most on a resource that no other call names: whole manager|clients NAME.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

const namespace = "default"

// fresh names the objects of this run.
var fresh = os.Args[2]

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	config := ctrl.GetConfigOrDie()
	var err error
	if os.Args[1] == "manager" {
		err = errors.Join(runManager(ctx, config), runInformers(ctx, config))
	} else {
		err = errors.Join(runDirect(ctx, config), runClientGo(ctx, config), runRoles(ctx, config), runAsOthers(ctx, config))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// authorized drops any error but a refusal, since this cluster lacks most objects and has no kubelet.
func authorized(err error) error {
	if apierrors.ReasonForError(err) == metav1.StatusReasonForbidden {
		return err
	}
	return nil
}

func second[T any](_ T, err error) error { return authorized(err) }
