package install

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// readCSV reads a ClusterServiceVersion as the objects that OLM creates from it.
func (o *Objects) readCSV(document yamldoc.Document, source Source) error {
	strategy := yamldoc.Lookup(document.Node, "spec", "install", "spec")
	for _, deployment := range yamldoc.Items(strategy, "deployments") {
		pod := yamldoc.Lookup(deployment, podSpecPath("Deployment")...)
		o.readWorkload(document.PositionOf(deployment), yamldoc.Text(deployment, "name"), "", pod)
		o.Workloads[len(o.Workloads)-1].ImplicitRules = listOLMRules(document, yamldoc.Text(deployment, "name"))
	}
	for _, list := range []string{"clusterPermissions", "permissions"} {
		kind, lifted := KindClusterRole, list == "permissions" && isAlwaysGlobal(document)
		if list == "permissions" && !lifted {
			kind = KindRole
		}
		for i, entry := range yamldoc.Items(strategy, list) {
			source.Position = document.PositionOf(entry)
			source.Path = []string{"spec", "install", "spec", list, strconv.Itoa(i)}
			account := yamldoc.Text(entry, "serviceAccountName")
			role := &Role{Source: source, Kind: kind, Name: fmt.Sprintf("%s of %s", list, account)}
			if err := o.addRole(role, document, entry); err != nil {
				return err
			}
			o.Bindings = append(o.Bindings, &Binding{
				Source: source, ClusterWide: kind == KindClusterRole, lifted: lifted,
				RoleRef:  rbacv1.RoleRef{Kind: role.Kind, Name: role.Name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account}},
			})
		}
	}
	return nil
}

// listOLMRules returns what OLM grants to the account of a deployment besides the permissions of csv.
func listOLMRules(csv yamldoc.Document, deployment string) []rbacrule.RuleSet {
	// The rule is limited to the operator's own OperatorCondition, which is the one that OLM names to it.
	condition := rbacv1.PolicyRule{
		APIGroups: []string{"operators.coreos.com"}, Resources: []string{"operatorconditions"}, Verbs: []string{"get", "update", "patch"},
	}
	ruleSets := []rbacrule.RuleSet{{Rules: []rbacv1.PolicyRule{condition}, Namespace: model.Namespace{Class: model.OwnNamespace}}}
	for _, service := range yamldoc.Items(csv.Node, "spec", "apiservicedefinitions", "owned") {
		if yamldoc.Text(service, "deploymentName") != deployment {
			continue
		}
		return append(ruleSets, rbacrule.RuleSet{
			Rules:     rbacrule.GetBuiltinRules(KindClusterRole, rbacrule.AuthDelegator),
			Namespace: model.Namespace{Class: model.AllNamespaces},
		}, rbacrule.RuleSet{
			Rules:     rbacrule.GetBuiltinRules(KindRole, rbacrule.AuthenticationReader),
			Namespace: model.Namespace{Class: model.ConstantNamespace, Name: "kube-system"},
		})
	}
	return ruleSets
}

// isAlwaysGlobal reports whether a CSV can be installed only for all namespaces. OLM then makes ClusterRoles of its Roles.
func isAlwaysGlobal(csv yamldoc.Document) bool {
	var modes []struct {
		Type      string `json:"type"`
		Supported bool   `json:"supported"`
	}
	_ = csv.DecodeNode(yamldoc.Lookup(csv.Node, "spec", "installModes"), &modes) // A mode that makes no sense is not supported.
	var supported []string
	for _, mode := range modes {
		if mode.Supported {
			supported = append(supported, mode.Type)
		}
	}
	return slices.Equal(supported, []string{"AllNamespaces"})
}

// dropBases leaves out the CSVs that are only input to `operator-sdk generate bundle`, which replaces their
// permissions and deployments. It reads one from a kustomization that also has the operator, or else from bases/.
func (s *Search) dropBases(graph overlays) {
	s.files = slices.DeleteFunc(s.files, func(file *manifest) bool {
		if !file.isCSV() || slices.Contains(s.options.Named, file.name) {
			return false
		}
		isBase := path.Base(path.Dir(file.name)) == "bases"
		for dir, overlay := range graph {
			isBase = isBase || slices.Contains(overlay.Resources, file.name) && len(s.reachedFrom(graph, dir).Workloads) > len(file.Workloads)
		}
		return isBase && s.options.GeneratesBundle()
	})
}
