package manifests

import (
	"bytes"
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// phases are the parts of an ordered install. Within one, objects keep their order.
var phases = [][]string{
	{"Namespace", "Project.project.openshift.io"},
	{"CustomResourceDefinition.apiextensions.k8s.io"},
	// Admission looks these up: a Pod's account and classes, and the role of a binding.
	{
		"ServiceAccount", "ConfigMap", "Secret", "PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io",
		"SecurityContextConstraints.security.openshift.io", "Role" + rbacGroup, "ClusterRole" + rbacGroup,
	},
	{"RoleBinding" + rbacGroup, "ClusterRoleBinding" + rbacGroup},
	otherKinds:  nil,
	customKinds: nil,
	// These route requests to pods that are not running yet, and so would refuse what follows.
	{"APIService.apiregistration.k8s.io", "MutatingWebhookConfiguration" + admissionGroup, "ValidatingWebhookConfiguration" + admissionGroup},
}

const (
	otherKinds, customKinds = 4, 5

	rbacGroup      = ".rbac.authorization.k8s.io"
	admissionGroup = ".admissionregistration.k8s.io"
)

// Order returns every object of an install as one step, each after all that it depends on.
func Order(steps []applyorder.Step) applyorder.Step {
	shipped := index(steps)
	phaseOf := func(object yamldoc.Document) int {
		kind := object.GroupVersionKind().GroupKind()
		if _, custom := shipped.crds[kind]; custom {
			return customKinds
		}
		if at := slices.IndexFunc(phases, func(kinds []string) bool { return slices.Contains(kinds, kind.String()) }); at >= 0 {
			return at
		}
		return otherKinds
	}
	ordered := slices.Concat(steps...)
	slices.SortStableFunc(ordered, func(a, b yamldoc.Document) int { return cmp.Compare(phaseOf(a), phaseOf(b)) })
	return ordered
}

// Stream writes objects as one YAML stream. It writes values, not the files'
// text, which may be JSON or may lean on an anchor in another item of a List.
func Stream(objects applyorder.Step) ([]byte, error) {
	var stream bytes.Buffer
	for _, document := range objects {
		var object unstructured.Unstructured
		if err := document.Decode(&object.Object); err != nil {
			return nil, err
		}
		if document.APIVersion != "" && document.Kind != "" {
			object.SetAPIVersion(document.APIVersion)
			object.SetKind(document.Kind)
		}
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		stream.WriteString("---\n")
		stream.Write(text)
	}
	return stream.Bytes(), nil
}
