package helmscan

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// object is what bears on permissions in a rendered document.
type object struct {
	apiVersion string
	kind       schema.GroupVersionKind
	namespace  string
	// hook is nil for an ordinary object.
	hook *string
	keep bool
	// blocking are the owners of the chart's own blocking references.
	blocking []owner
	name     string
	// rules and roleRef are read only for roles and bindings.
	rules   []model.RoleRules
	roleRef rbacv1.RoleRef
}

type owner struct{ apiVersion, kind string }

// readObjects reads what it can of one document of a template's output. A document that is no
// mapping is given as an object with that text for a kind.
func readObjects(document string) ([]object, error) {
	root, err := parseOutline(document)
	objects := objectsAt(root)
	if slices.ContainsFunc(objects, func(o object) bool { return o.kind.Group == rbacv1.GroupName }) {
		objects = readWithGrants(document, objects)
	}
	return objects, err
}

func objectsAt(node *yaml.Node) (objects []object) {
	kind, items := yamldoc.Text(node, "kind"), yamldoc.Lookup(node, "items")
	switch {
	case yamldoc.IsNull(node):
	case node.Kind == yaml.ScalarNode:
		return []object{{kind: schema.GroupVersionKind{Kind: node.Value}}}
	case kind == "List" || items != nil && strings.HasSuffix(kind, "List"):
		// A value that is not known stands as one scalar for all the items.
		for _, item := range append(yamldoc.Items(items), items) {
			objects = append(objects, objectsAt(item)...)
		}
	case kind != "":
		return []object{readObject(node)}
	}
	return objects
}

func readObject(node *yaml.Node) object {
	metadata := yamldoc.Lookup(node, "metadata")
	o := object{apiVersion: yamldoc.Text(node, "apiVersion"), namespace: yamldoc.Text(metadata, "namespace")}
	o.name = yamldoc.Text(metadata, "name")
	o.kind = schema.FromAPIVersionAndKind(o.apiVersion, yamldoc.Text(node, "kind"))
	if hook := yamldoc.Lookup(metadata, "annotations", chart.HookAnnotation); hook != nil {
		o.hook = &hook.Value
	}
	o.keep = strings.EqualFold(strings.TrimSpace(yamldoc.Text(metadata, "annotations", "helm.sh/resource-policy")), "keep")
	if o.kind.Group == rbacv1.GroupName {
		o.rules, o.roleRef = readRules(node), readRoleRef(node)
	}
	for _, reference := range yamldoc.Items(metadata, "ownerReferences") {
		if mayBeTrue(yamldoc.Text(reference, "blockOwnerDeletion")) {
			o.blocking = append(o.blocking, owner{yamldoc.Text(reference, "apiVersion"), yamldoc.Text(reference, "kind")})
		}
	}
	return o
}

// mayBeTrue takes YAML 1.1's words for true, as Kubernetes does.
func mayBeTrue(text string) bool {
	return slices.Contains([]string{"true", "yes", "y", "on"}, strings.ToLower(text)) || isOpen(text)
}
