package markers_test

import (
	"reflect"
	"testing"

	"sigs.k8s.io/controller-tools/pkg/rbac"

	"github.com/ownerrbac/ownerrbac/markers"
)

func TestFormatRBAC(t *testing.T) {
	rule := rbac.Rule{Groups: []string{""}, Resources: []string{"pods/finalizers"}, Verbs: []string{"get", "update"}, Namespace: "my-system"}
	if got, want := markers.FormatRBAC(rule), `+kubebuilder:rbac:groups="",namespace=my-system,resources=pods/finalizers,verbs=get;update`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFormattedMarkerReadsBack(t *testing.T) {
	for _, word := range []string{"x-k8s.io", "3scale.net", "a.08.io", "app-1e.b", "a-09.io", "*", "*/finalizers", "true", "a,verbs=*", "a;b", "\"\n// x", "{a}", "é"} {
		words := []string{word, word}
		rule := rbac.Rule{Groups: words, Resources: words, ResourceNames: words, URLs: words, Verbs: words[:1], Namespace: word, RoleName: word}
		text := markers.FormatRBAC(rule)
		if got, err := markers.ParseRBAC(text); err != nil || !reflect.DeepEqual(got, rule) {
			t.Errorf("%s: got %+v, error %v", text, got, err)
		}
	}
}
