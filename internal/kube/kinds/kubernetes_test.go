package kinds_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

func TestTableHoldsEveryListedKindOfTheAPIModule(t *testing.T) {
	catalog, checked := kinds.New(), 0
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, err := scheme.Scheme.New(kind)
		if err != nil {
			t.Fatal(err)
		}
		// Options, subresources and the like have no metadata or no list.
		if _, named := object.(metav1.Object); !named || !scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List")) {
			continue
		}
		checked++
		if info := catalog.Lookup(kind); !info.BuiltIn || !slices.Contains(info.Versions, kind.Version) {
			t.Errorf("the table lacks %v", kind)
		}
	}
	if checked < 100 {
		t.Errorf("checked only %d kinds", checked)
	}
}

func TestTableAgreesWithARealServer(t *testing.T) {
	client, err := discovery.NewDiscoveryClientForConfig(testcluster.Start(t).Admin.Config)
	if err != nil {
		t.Fatal(err)
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil || len(lists) < 15 {
		t.Fatalf("discovered %d group versions: %v", len(lists), err)
	}
	catalog := kinds.New()
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") {
				continue
			}
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			info := catalog.Lookup(kind)
			if !info.BuiltIn || info.Plural != resource.Name || (info.Scope == model.Namespaced) != resource.Namespaced || !slices.Contains(info.Versions, kind.Version) {
				t.Errorf("the server has %v as %s, namespaced %t; the table has %+v", kind, resource.Name, resource.Namespaced, info)
			}
		}
	}
}
