package testcluster

import (
	"errors"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Apply creates or replaces, in order and as the administrator, the objects of
// a YAML stream. One without a namespace goes to "default". After a
// CustomResourceDefinition it waits until the kind is served.
func (c *Cluster) Apply(t testing.TB, manifests string) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		if len(object.Object) > 0 {
			c.applyObject(t, object)
		}
	}
}

func (c *Cluster) applyObject(t testing.TB, object *unstructured.Unstructured) {
	t.Helper()
	admin := c.Admin.Client
	namespaced, err := admin.IsObjectNamespaced(object)
	must(t, err)
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace("default")
	}
	must(t, admin.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership))
	if object.GetKind() != "CustomResourceDefinition" {
		return
	}
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
	Eventually(t, func() error {
		_, err := admin.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err
	})
}
