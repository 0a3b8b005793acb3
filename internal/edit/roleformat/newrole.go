package roleformat

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/chartedit"
	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// boundRole is a new role with its binding. Its strings are YAML scalars, or template text that yields one.
type boundRole struct {
	name, account string
	// accountNamespace is empty if nothing gave it.
	accountNamespace string
	isClusterWide    bool
	// otherNamespace is the namespace of a Role that is not in that of the account.
	otherNamespace string
	// suffix ends the name of the role, and of a new file for it.
	suffix string
	rules  []rbacv1.PolicyRule
}

// newBoundRole takes the account from the gap's binding, or from that binding's subjects as they are written.
func newBoundRole(gap *rolematch.Gap, rules []rbacv1.PolicyRule, written []rbacv1.Subject) boundRole {
	account, namespace := cmp.Or(gap.Subject.Name, "SERVICE_ACCOUNT"), gap.Subject.Namespace
	if binding := gap.Target.Binding; binding != nil {
		if len(written) != len(binding.Subjects) {
			written = binding.Subjects
		}
		if index := findSubjectIndex(binding, account); index >= 0 {
			account, namespace = written[index].Name, cmp.Or(written[index].Namespace, binding.Namespace, namespace)
		}
	}
	role := boundRole{account: scalar(account), rules: rules}
	if namespace != "" {
		role.accountNamespace = scalar(namespace)
	}
	switch scope := gap.Subject.GetGrantNamespace(gap.Target); scope.Class {
	case model.AllNamespaces:
		role.isClusterWide, role.suffix = true, "cluster-owners"
	case model.ConstantNamespace:
		role.otherNamespace, role.suffix = scalar(scope.Name), "in-"+scope.Name
	default:
		role.suffix = "namespaced"
	}
	role.name = scalar(account + "-" + role.suffix)
	return role
}

// findSubjectIndex returns the index of a service account among the subjects of binding, or -1.
func findSubjectIndex(binding *install.Binding, account string) int {
	return slices.IndexFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == account
	})
}

// GroupByNewRole splits gaps into those that one new role closes: the gaps of one account, in all its renderings, in one scope.
func GroupByNewRole(gaps rolematch.Gaps) []rolematch.Gaps {
	type key struct {
		source       model.Position
		subjectIndex int
		scope        model.Namespace
	}
	return rolematch.GroupBy(gaps, func(gap *rolematch.Gap) key {
		scope, found := gap.Subject.GetGrantNamespace(gap.Target), gap.Subject.Install
		switch {
		case found.Variants != nil:
			// One template serves all variants, and values can rename the account, so its workload identifies it.
			source := gap.Subject.Own[0].Role.Position
			if len(gap.Subject.Workloads) > 0 {
				source = gap.Subject.Workloads[0].Position
			}
			return key{source: source, scope: scope}
		case gap.Target.Binding == nil:
			return key{source: gap.Target.Role.Position, scope: scope}
		}
		// An overlay renames the account, so its first binding identifies it.
		binding := cmp.Or(gap.Subject.Own[0].Binding, gap.Target.Binding)
		return key{source: binding.Position, subjectIndex: findSubjectIndex(binding, gap.Subject.Name), scope: scope}
	})
}

// AddRole writes a new role and binding for one group of [GroupByNewRole], and fills its gaps.
// The error says why they must be added by hand.
func (d *Draft) AddRole(gaps rolematch.Gaps) (Proposal, error) {
	first := gaps[0]
	proposal := Of(first.Target.Role).ProposeRole(d, first, gaps.Rules())
	binding, edit := first.Target.Binding, proposal.Edit
	switch {
	case binding == nil || edit.Path == "":
		return proposal, errors.New("no file can take it")
	case binding.ReadOnly != "":
		return proposal, errors.New(binding.ReadOnly)
	case d.Roles.OriginOf(first.Subject, binding.Position.File).MarkedGenerated:
		return proposal, errors.New(MarkedGenerated)
	case edit.Before == nil && d.Current.Exists(edit.Path):
		return proposal, fmt.Errorf("%s exists already", edit.Path)
	}
	r := d.renderings.getForNewRole(first.Subject.Install, edit.Path)
	oldKeys := listRoleKeys(r.current.Roles)
	if err := d.commit(change{edits: []model.Edit{edit}, newRoleGaps: gaps}); err != nil {
		return proposal, err
	}
	_, added := splitNewObjects(r.current, oldKeys)
	for _, gap := range gaps {
		gap.Role = added.Roles[0].Model()
	}
	gaps.Fill(added.Roles[0].Position)
	return proposal, nil
}

var plainName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

func scalar(text string) string {
	if plainName.MatchString(text) && yamldoc.IsString(text) {
		return text
	}
	return yamldoc.Quote(text)
}

// proposeBeside adds the role at the end of the file of the gap's binding, or in a new file in the same directory.
func (r boundRole) proposeBeside(d *Draft, gap *rolematch.Gap) Proposal {
	proposal := Proposal{Paste: r.formatManifests(), AssumedNamespace: r.isClusterWide && r.accountNamespace == ""}
	if gap.Target.Binding == nil {
		return proposal
	}
	file := gap.Target.Binding.Position.File
	if path.Ext(file) == ".json" || wouldBecomeInstall(gap.Subject.Install, file) {
		name := strings.TrimSuffix(file, path.Ext(file)) + "-" + r.suffix + ".yaml"
		proposal.Edit = model.Edit{Path: name, After: []byte(proposal.Paste)}
	} else if data, err := d.Current.ReadFile(file); err == nil {
		after := chartedit.Insert(data, len(data)+1, []byte("---\n"+proposal.Paste))
		proposal.Edit = model.Edit{Path: file, Before: data, After: after}
	}
	// Without a namespace, the subject would be an account in that of the RoleBinding.
	if r.otherNamespace != "" && r.accountNamespace == "" {
		proposal.Edit = model.Edit{}
	}
	return proposal
}

// wouldBecomeInstall reports whether a plain manifest with a binding has a workload and no role. With a role,
// discovery would take it for a complete install, apart from the files that hold the account's other roles.
func wouldBecomeInstall(found *install.Install, file string) bool {
	return found.Loose &&
		slices.ContainsFunc(found.Workloads, func(workload *install.Workload) bool { return workload.Position.File == file }) &&
		!slices.ContainsFunc(found.Roles, func(role *install.Role) bool { return role.Position.File == file })
}

func (r boundRole) formatManifests() string {
	kind, roleNamespace, subjectNamespace := install.KindRole, r.accountNamespace, r.accountNamespace
	switch {
	case r.isClusterWide:
		kind, roleNamespace, subjectNamespace = install.KindClusterRole, "", cmp.Or(r.accountNamespace, "default")
	case r.otherNamespace != "":
		roleNamespace, subjectNamespace = r.otherNamespace, cmp.Or(r.accountNamespace, "NAMESPACE")
	}
	formatNamespace := func(namespace string) string {
		if namespace == "" {
			return ""
		}
		return "  namespace: " + namespace + "\n"
	}
	rules := ruleedit.Format(r.rules, ruleedit.Style{})
	return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata:
  name: %[2]s
%[3]srules:
%[4]s---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata:
  name: %[2]s
%[3]sroleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: %[1]s
  name: %[2]s
subjects:
- kind: ServiceAccount
  name: %[5]s
%[6]s`, kind, r.name, formatNamespace(roleNamespace), rules, r.account, formatNamespace(subjectNamespace))
}
