package served

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-api/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestStateOf(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind string
		cluster          Cluster
		want             State
		replacement      string
	}{
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", Cluster{Kubernetes, 15}, Current, "apiextensions.k8s.io/v1"},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", Cluster{Kubernetes, 21}, Deprecated, "apiextensions.k8s.io/v1"},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", Cluster{OpenShift, 22}, Removed, "apiextensions.k8s.io/v1"},
		{"extensions/v1beta1", "Ingress", Cluster{Kubernetes, 22}, Removed, "networking.k8s.io/v1"},
		{"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", Cluster{Kubernetes, 26}, Removed, "flowcontrol.apiserver.k8s.io/v1"},
		{"flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", Cluster{Kubernetes, 26}, Current, "flowcontrol.apiserver.k8s.io/v1"},
		{"policy/v1beta1", "PodSecurityPolicy", Cluster{Kubernetes, 25}, Removed, ""},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", Cluster{Kubernetes, 25}, Deprecated, "autoscaling/v2"},
		{"policy/v1", "PodDisruptionBudget", Cluster{Kubernetes, 20}, TooNew, ""},
		{"policy/v1", "PodDisruptionBudget", Cluster{Kubernetes, 21}, Current, ""},
		{"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", Cluster{Kubernetes, 29}, Disabled, "admissionregistration.k8s.io/v1"},
		{"rbac.authorization.k8s.io/v1alpha1", "Role", Cluster{Kubernetes, Newest}, Disabled, "rbac.authorization.k8s.io/v1"},
		{"v1", "Deployment", Cluster{Kubernetes, Newest}, Unknown, ""},
		{"route.openshift.io/v1", "Route", Cluster{Kubernetes, Newest}, Foreign, ""},
		{"route.openshift.io/v1", "Route", Cluster{OpenShift, Newest}, Current, ""},
		{"logging.openshift.io/v1", "ClusterLogging", Cluster{OpenShift, Newest}, Foreign, ""},
		{"monitoring.coreos.com/v1alpha1", "ScrapeConfig", Cluster{OpenShift, Newest}, Foreign, ""},
		{"tuned.openshift.io/v1", "Profile", Cluster{OpenShift, Newest}, Current, ""},
		{"gateway.networking.k8s.io/v1", "HTTPRoute", Cluster{OpenShift, 31}, Foreign, ""},
		{"gateway.networking.k8s.io/v1", "HTTPRoute", Cluster{OpenShift, 32}, Current, ""},
		{"gateway.networking.k8s.io/v1", "HTTPRoute", Cluster{Kubernetes, Newest}, Foreign, ""},
		{"gateway.networking.k8s.io/v1alpha2", "TCPRoute", Cluster{OpenShift, Newest}, Foreign, ""},
		{"batch/v2alpha1", "CronJob", Cluster{Kubernetes, 21}, Removed, "batch/v1"},
		{"scheduling.k8s.io/v1alpha1", "Workload", Cluster{Kubernetes, 35}, Disabled, ""},
		{"scheduling.k8s.io/v1beta1", "CompositePodGroup", Cluster{Kubernetes, 37}, TooNew, ""},
		{"scheduling.k8s.io/v1beta1", "CompositePodGroup", Cluster{Kubernetes, 38}, Disabled, ""},
		{"authorization.k8s.io/v1alpha1", "AuthorizationConditionsReview", Cluster{Kubernetes, 38}, Disabled, ""},
	} {
		kind := schema.FromAPIVersionAndKind(test.apiVersion, test.kind)
		state, replacement := test.cluster.StateOf(kind), Replacement(kind).GroupVersion().String()
		if state != test.want || test.replacement != "" && replacement != test.replacement {
			t.Errorf("%s on %s: got state %d and replacement %q, want %d and %q", Name(kind), test.cluster, state, replacement, test.want, test.replacement)
		}
	}
}

func TestTheTableHoldsOnlyWhatTheClientsLack(t *testing.T) {
	table := apis{}
	table.addTable(Kubernetes, kubernetesTable)
	for kind := range table {
		if scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List")) {
			t.Errorf("client-go has %s: take it out of the table", Name(kind))
		}
	}
}

func TestEveryRowOfTheTablesIsRead(t *testing.T) {
	for _, text := range []string{kubernetesTable, openShiftTable} {
		table := apis{}
		table.addTable(Kubernetes, text)
		if rows := strings.Count(text, "\n") - strings.Count("\n"+text, "\n#"); len(table) != rows {
			t.Errorf("read %d of %d rows", len(table), rows)
		}
	}
}

func TestTheDatesOfCRDsAreThoseOfTheirModule(t *testing.T) {
	stable, beta := &v1.CustomResourceDefinition{}, &v1beta1.CustomResourceDefinition{}
	for version, want := range map[string][3]Release{
		"v1":      {release(stable.APILifecycleIntroduced())},
		"v1beta1": {release(beta.APILifecycleIntroduced()), release(beta.APILifecycleDeprecated()), release(beta.APILifecycleRemoved())},
	} {
		api := Catalog()[schema.FromAPIVersionAndKind("apiextensions.k8s.io/"+version, "CustomResourceDefinition")]
		if got := [3]Release{api.Introduced, api.Deprecated, api.Removed}; got != want {
			t.Errorf("%s: got %v, want %v", version, got, want)
		}
	}
}

func TestTheLatestClusterServesEveryStableVersionAndNoOther(t *testing.T) {
	names := Latest.APIVersions()
	for kind, api := range Catalog() {
		want := api.Platform == Kubernetes && len(kind.Version) == len("v1")
		if listed := slices.Contains(names, kind.GroupVersion().String()+"/"+kind.Kind); listed != want {
			t.Errorf("%s: listed is %t", Name(kind), listed)
		}
	}
}

func TestOpenShiftListsItsKindsAsHelmDoes(t *testing.T) {
	names := Cluster{OpenShift, Newest}.APIVersions()
	for name, want := range map[string]bool{
		"route.openshift.io/v1": true, "route.openshift.io/v1/Route": true, "monitoring.coreos.com/v1/ServiceMonitor": true,
		"operators.coreos.com/v1alpha1/Subscription": true, "migration.k8s.io/v1alpha1": true,
		"migration.k8s.io/v1alpha1/-": false, "metrics.k8s.io/v1": false,
	} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s: want listed to be %t", name, want)
		}
	}
}

func TestNewestFollowsTheModule(t *testing.T) {
	module, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if want := fmt.Sprintf("k8s.io/api v0.%d.", int(Newest)); !strings.Contains(string(module), want) {
		t.Errorf("go.mod does not require %s*", want)
	}
}

func TestParseRelease(t *testing.T) {
	for text, want := range map[string]Release{"1.30": 30, "v1.22.4": 22, "v1.31.2+k3s1": 31, "4.16": 0, "1": 0, "1.999": 0, "new": 0} {
		if got, err := ParseRelease(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("ParseRelease(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
