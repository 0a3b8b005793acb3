package roleformat

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// ProposeRole writes a template of its own, under the condition of the existing binding's and with its subject.
func (helmChart) ProposeRole(d *Draft, gap *rolematch.Gap, rules []rbacv1.PolicyRule) Proposal {
	role := newBoundRole(gap, rules, nil)
	if gap.Target.Binding == nil {
		return Proposal{Paste: role.formatManifests()}
	}
	file := gap.Target.Binding.Position.File
	template, _ := d.Current.ReadFile(file) // Helm has read it.
	account, namespace := writtenAccount(template, gap.Target.Binding.Position.Line)
	role.name = `{{ printf "%s-%s-` + role.suffix + `" .Release.Name .Release.Namespace | quote }}`
	role.account, role.accountNamespace = cmp.Or(account, role.account), cmp.Or(namespace, "{{ .Release.Namespace | quote }}")
	proposal := Proposal{Paste: role.formatManifests()}
	if condition := outerCondition(template); condition != "" {
		proposal.Paste = "{{- " + condition + " }}\n" + proposal.Paste + "{{- end }}\n"
	}
	// The name that one release gives the account would be wrong for every other.
	if !strings.Contains(role.account, chart.DefaultRelease) {
		proposal.Edit = model.Edit{Path: path.Join(path.Dir(file), role.suffix+".yaml"), After: []byte(proposal.Paste)}
	}
	return proposal
}

// writtenAccount returns the template text of the name and namespace of the first service account that is bound
// at or after line.
func writtenAccount(template []byte, line int) (name, namespace string) {
	for range line - 1 {
		_, template, _ = bytes.Cut(template, []byte("\n"))
	}
	var actions []string
	masked := chart.Mask(template, func(action chart.Action) string {
		actions = append(actions, fmt.Sprintf("__%d__", action.Start), string(template[action.Start:action.End]))
		return actions[len(actions)-2]
	})
	written := func(subject *yaml.Node, key string) string {
		quote := ""
		if value := yamldoc.Lookup(subject, key); value != nil {
			quote = map[yaml.Style]string{yaml.SingleQuotedStyle: "'", yaml.DoubleQuotedStyle: `"`}[value.Style]
		}
		return quote + strings.NewReplacer(actions...).Replace(yamldoc.Text(subject, key)) + quote
	}
	for _, document := range yamldoc.Split(masked) {
		// What stands before the subjects, such as included labels, is often no YAML once it is masked.
		roots, _ := yamldoc.Roots("", document[max(0, bytes.Index(document, []byte("\nsubjects:"))):])
		for _, root := range roots {
			for _, subject := range yamldoc.Items(root, "subjects") {
				if yamldoc.Text(subject, "kind") == rbacv1.ServiceAccountKind {
					return written(subject, "name"), written(subject, "namespace")
				}
			}
		}
	}
	return "", ""
}

// outerCondition returns the "if" that a template starts with, comments aside.
func outerCondition(template []byte) string {
	end := 0
	for _, action := range chart.Actions(template) {
		switch {
		case len(bytes.TrimSpace(template[end:action.Start])) > 0, action.Keyword != "if" && action.Keyword != chart.Comment:
			return ""
		case action.Keyword == "if":
			return action.Body
		}
		end = action.End
	}
	return ""
}
