package cluster

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

const (
	ownGroup   = "example.com"
	ownVersion = "example.com/v1"
	noFinalize = testcluster.FinalizersRefusal
)

type method int

const (
	create method = iota
	dryRun
	apply
	update
	patch
)

// row is one write by an operator, and the server's answer.
type row struct {
	name        string
	rules       []rbacv1.PolicyRule
	throughRole bool
	// dependent is a core kind, by default ConfigMap.
	dependent string
	// exists is set if the dependent is there already, with the references before.
	exists             bool
	before, references []metav1.OwnerReference
	by                 method
	// refusal is empty for a write that is admitted.
	refusal string
	// stillFound is the code that we report although this one write is admitted.
	stillFound string
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

func only(group, resource string, verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{rule(group, resource, verbs...)}
}

func finalizersOf(group, plural string) []rbacv1.PolicyRule {
	return only(group, plural+"/finalizers", "update")
}

func forOwner(name string) []rbacv1.PolicyRule {
	rules := finalizersOf(ownGroup, "widgets")
	rules[0].ResourceNames = []string{name}
	return rules
}

func blocking(apiVersion, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{reference(apiVersion, kind, new(true))}
}

var (
	everything = rule("*", "*", "*")
	mayFinish  = finalizersOf(ownGroup, "widgets")
	mayDelete  = only("", "configmaps", "delete")
	mayDoBoth  = slices.Concat(mayFinish, mayDelete)

	widget      = blocking(ownVersion, "Widget")
	gadget      = blocking(ownVersion, "Gadget")
	fleet       = blocking(ownVersion, "Fleet")
	looseWidget = []metav1.OwnerReference{reference(ownVersion, "Widget", new(false))}
	controller  = []metav1.OwnerReference{{APIVersion: ownVersion, Kind: "Widget", Name: "first", UID: "uid-Widget", Controller: new(true)}}
)

var rows = []row{
	// What a write needs.
	{name: "create blocking", references: widget, refusal: noFinalize},
	{name: "create blocking with the rule", references: widget, rules: mayFinish},
	{name: "dry run", by: dryRun, references: widget, refusal: noFinalize},
	{name: "dry run with the rule", by: dryRun, references: widget, rules: mayFinish},
	{name: "create by apply", by: apply, references: widget, refusal: noFinalize},
	{name: "create by apply with the rule", by: apply, references: widget, rules: mayFinish},
	{name: "controller alone", references: controller},
	{name: "blocking set to false", references: looseWidget},
	{name: "update adds", by: update, exists: true, references: looseWidget, refusal: deleteRefusal},
	{name: "patch adds", by: patch, exists: true, references: looseWidget, refusal: deleteRefusal},
	{name: "apply adds", by: apply, exists: true, references: looseWidget, refusal: deleteRefusal},
	{name: "update adds with delete", by: update, exists: true, references: looseWidget, rules: mayDelete},
	{name: "patch adds with delete", by: patch, exists: true, references: looseWidget, rules: mayDelete},
	{name: "apply adds with delete", by: apply, exists: true, references: looseWidget, rules: mayDelete},
	{name: "update removes", by: update, exists: true, before: widget, refusal: deleteRefusal},
	{name: "patch removes", by: patch, exists: true, before: widget, refusal: deleteRefusal},
	{name: "apply removes", by: apply, exists: true, before: widget, refusal: deleteRefusal},
	{name: "update removes with delete", by: update, exists: true, before: widget, rules: mayDelete},
	{name: "adds blocking with delete alone", by: update, exists: true, references: widget, rules: mayDelete, refusal: noFinalize},
	{name: "adds blocking with the rule alone", by: update, exists: true, references: widget, rules: mayFinish, refusal: deleteRefusal},
	{name: "adds blocking with both", by: update, exists: true, references: widget, rules: mayDoBoth},
	{name: "becomes blocking", by: update, exists: true, before: looseWidget, references: widget, rules: mayDelete, refusal: noFinalize},
	{name: "becomes blocking with both", by: update, exists: true, before: looseWidget, references: widget, rules: mayDoBoth},
	{name: "references as they were", by: update, exists: true, before: widget, references: widget},
	{name: "a field changes", by: update, exists: true, before: looseWidget, references: controller, refusal: deleteRefusal},
	{name: "the order changes", by: update, exists: true, before: slices.Concat(widget, gadget), references: slices.Concat(gadget, widget), refusal: deleteRefusal},
	{name: "built-in owner", references: blocking("apps/v1", "Deployment"), rules: only("apps", "deployments", "*"), refusal: noFinalize},
	{name: "built-in owner with the rule", references: blocking("apps/v1", "Deployment"), rules: finalizersOf("apps", "deployments")},

	// What grants update on widgets/finalizers.
	{name: "every resource's finalizers", references: widget, rules: finalizersOf(ownGroup, "*")},
	{name: "every resource", references: widget, rules: only(ownGroup, "*", "update")},
	{name: "every group", references: widget, rules: finalizersOf("*", "widgets")},
	{name: "every group's finalizers", references: widget, rules: finalizersOf("*", "*")},
	{name: "every group's every resource", references: widget, rules: only("*", "*", "update")},
	{name: "every verb", references: widget, rules: only(ownGroup, "widgets/finalizers", "*")},
	{name: "another group", references: widget, rules: finalizersOf("apps", "widgets"), refusal: noFinalize},
	{name: "this owner by name", references: widget, rules: forOwner("first"), stillFound: "granted-by-name"},
	{name: "another owner by name", references: widget, rules: forOwner("second"), refusal: noFinalize, stillFound: "granted-by-name"},
	{name: "every verb on the owner itself", references: widget, rules: only(ownGroup, "widgets", "*"), refusal: noFinalize},
	{name: "a star for the subresource", references: widget, rules: only(ownGroup, "widgets/*", "update"), refusal: noFinalize},
	{name: "patch for update", references: widget, rules: only(ownGroup, "widgets/finalizers", "patch"), refusal: noFinalize},
	{name: "a capital in the resource", references: widget, rules: finalizersOf(ownGroup, "Widgets"), refusal: noFinalize},
	{name: "the dependent's finalizers", references: widget, rules: finalizersOf("", "configmaps"), refusal: noFinalize},
	{name: "a guessed plural", references: gadget, rules: finalizersOf(ownGroup, "gadgets"), refusal: noFinalize},
	{name: "the CRD's plural", references: gadget, rules: finalizersOf(ownGroup, "gadgetry")},
	{name: "a Role for a namespaced owner", references: widget, rules: mayFinish, throughRole: true},
	{name: "a Role for a cluster-scoped owner", references: fleet, rules: finalizersOf(ownGroup, "fleets"), throughRole: true, refusal: noFinalize},
	{name: "a ClusterRole for a cluster-scoped owner", references: fleet, rules: finalizersOf(ownGroup, "fleets")},

	// What no rule of the owner's repairs.
	{name: "kind misspelt", references: blocking(ownVersion, "WidGet"), rules: finalizersOf(ownGroup, "*"), refusal: mappingRefusal},
	{name: "version not served", references: blocking("example.com/v2", "Widget"), rules: mayFinish, refusal: mappingRefusal},
	{name: "group left out", references: blocking("v1", "Widget"), rules: mayFinish, refusal: mappingRefusal},
	{name: "kind misspelt, with every group's finalizers", references: blocking(ownVersion, "WidGet"), rules: finalizersOf("*", "*"), stillFound: "unknown-owner-kind"},
	{name: "kind in lower case", references: blocking(ownVersion, "widget"), rules: mayFinish},
	{name: "kind in lower case without the rule", references: blocking(ownVersion, "gadget"), rules: finalizersOf(ownGroup, "gadgets"), refusal: noFinalize},
	{name: "kind empty", references: blocking(ownVersion, ""), rules: []rbacv1.PolicyRule{everything}, refusal: "must not be empty"},
	{name: "namespaced owner of a cluster-scoped dependent", dependent: "Namespace", references: widget, rules: mayFinish, stillFound: "namespaced-owner"},
}
