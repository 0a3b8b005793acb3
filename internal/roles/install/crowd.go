package install

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// crowdSize is the number of roles and bindings above which an overlay is built without most of them.
const crowdSize = 100

// crowd keeps roles and their bindings out of a build, as kustomize compares each object with every other. Those that
// no patch names, and that differ only in names and rules, get the same treatment. So one probe is built in their place.
type crowd struct {
	// groups are by the name of their probe.
	groups map[string][]*member
	edits  []model.Edit
}

// member is a role with the bindings of its name.
type member struct {
	role     *Role
	bindings []*Binding
	// likeness is equal for the members of a group.
	likeness string
}

// resource is a file that an overlay or one of its bases lists.
type resource struct {
	name string
	// listedBy names the kustomizations.
	listedBy string
	data     []byte
}

const probePrefix = "ownerrbac-probe-"

var (
	// picksByPattern matches the ways to patch some objects without naming them.
	picksByPattern = regexp.MustCompile(`(?m)^transformers:|(label|annotation)Selector|name["']?:.*[*+|?\[\\]`)
	nameValue      = regexp.MustCompile(`name["']?:.*`)
	probeName      = regexp.MustCompile(probePrefix + `\d+-`)
)

// newCrowd looks at the resources of an overlay, and at the text of its kustomizations and patches.
func newCrowd(resources []resource, instructions []byte) crowd {
	c := crowd{groups: map[string][]*member{}}
	if picksByPattern.Match(instructions) {
		return c
	}
	names, probes := map[string]string{}, map[string][]byte{}
	left := map[model.Position]bool{}
	for _, m := range membersOf(resources, bytes.Join(nameValue.FindAll(instructions, -1), nil)) {
		if names[m.likeness] == "" {
			name := fmt.Sprint(probePrefix, len(names), "-")
			names[m.likeness], probes[m.role.Position.File] = name, append(probes[m.role.Position.File], m.probe(name)...)
		}
		c.groups[names[m.likeness]], left[m.role.Position] = append(c.groups[names[m.likeness]], m), true
		for _, binding := range m.bindings {
			left[binding.Position] = true
		}
	}
	for _, file := range resources {
		c.edits = append(c.edits, model.Edit{Path: file.name, After: append(withoutDocuments(file, left), probes[file.name]...)})
	}
	return c
}

// membersOf leaves out the roles that share a name, are named by a patch, or are bound from another kustomization.
func membersOf(resources []resource, patched []byte) []*member {
	var members []*member
	byName, apart := map[string]*member{}, map[string]bool{}
	listedBy, bindings := map[string]string{}, []*Binding{}
	for _, file := range resources {
		listedBy[file.name] = file.listedBy
		documents, _ := parseDocuments(file.name, file.data) // The build reports a bad file.
		for _, document := range documents {
			objects, _ := readAll([]yamldoc.Document{document}, "")
			// One that starts further right is an item of a list, or shares its line with the separator.
			stays := document.Position.Column > 1 || document.APIVersion != rbacv1.SchemeGroupVersion.String() ||
				bytes.Contains(patched, []byte(document.Name))
			for _, role := range objects.Roles {
				apart[role.Name] = apart[role.Name] || stays || byName[role.Name] != nil
				byName[role.Name] = &member{role: role, likeness: fmt.Sprintln(file.listedBy, role.Kind, role.Namespace)}
				members = append(members, byName[role.Name])
			}
			for _, binding := range objects.Bindings {
				apart[binding.RoleRef.Name], bindings = apart[binding.RoleRef.Name] || stays, append(bindings, binding)
			}
		}
	}
	for _, b := range bindings {
		if m := byName[b.RoleRef.Name]; m != nil {
			apart[m.role.Name] = apart[m.role.Name] || listedBy[b.Position.File] != listedBy[m.role.Position.File]
			m.bindings, m.likeness = append(m.bindings, b), m.likeness+fmt.Sprintln(b.ClusterWide, b.Namespace, b.RoleRef.Kind, b.Subjects)
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return apart[m.role.Name] })
}

// probe returns the documents of a member's likeness. Its rule and each binding's last subject tell them apart in the result.
func (m *member) probe(name string) []byte {
	type metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	}
	type object struct {
		APIVersion string              `json:"apiVersion"`
		Kind       string              `json:"kind"`
		Metadata   metadata            `json:"metadata"`
		Rules      []rbacv1.PolicyRule `json:"rules,omitempty"`
		RoleRef    *rbacv1.RoleRef     `json:"roleRef,omitempty"`
		Subjects   []rbacv1.Subject    `json:"subjects,omitempty"`
	}
	var text []byte
	add := func(o object) {
		o.APIVersion = rbacv1.SchemeGroupVersion.String()
		document, _ := yaml.Marshal(o) // It holds only strings.
		text = append(append(text, "\n---\n"...), document...)
	}
	add(object{Kind: m.role.Kind, Metadata: metadata{name, m.role.Namespace}, Rules: []rbacv1.PolicyRule{{Verbs: []string{probePrefix}}}})
	for i, binding := range m.bindings {
		add(object{
			Kind:     map[bool]string{true: "ClusterRoleBinding", false: "RoleBinding"}[binding.ClusterWide],
			Metadata: metadata{fmt.Sprint(name, i), binding.Namespace},
			RoleRef:  &rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: binding.RoleRef.Kind, Name: name},
			Subjects: append(slices.Clone(binding.Subjects), rbacv1.Subject{Kind: probePrefix, Name: strconv.Itoa(i)}),
		})
	}
	return text
}

// withoutDocuments puts an empty object in the place of each document that starts at one of some positions.
func withoutDocuments(file resource, left map[model.Position]bool) (kept []byte) {
	for first, document := range yamldoc.Split(file.data) {
		if first > 1 || bytes.HasPrefix(file.data, []byte("---")) {
			kept = append(kept, "---"...)
		}
		lines := bytes.Count(document, []byte("\n"))
		// Its last line break leads to the next document.
		for line := first; line < first+max(lines, 1); line++ {
			if left[model.Position{File: file.name, Line: line, Column: 1}] {
				document = append([]byte(" {}"), bytes.Repeat([]byte("\n"), lines)...)
			}
		}
		kept = append(kept, document...)
	}
	return kept
}

// restore replaces each probe of a build by its group. It reports false if a patch has done more than rename one.
func (c crowd) restore(built Objects) (Objects, bool) {
	all := Objects{Workloads: built.Workloads}
	for _, probe := range built.Roles {
		name := probeName.FindString(probe.Name)
		if c.groups[name] == nil {
			all.Roles = append(all.Roles, probe)
		} else if len(probe.Rules) != 1 || rbacrule.Key(probe.Rules[0]) != rbacrule.Key(rbacv1.PolicyRule{Verbs: []string{probePrefix}}) {
			return Objects{}, false
		}
		for _, m := range c.groups[name] {
			role := *m.role
			role.Kind, role.Name, role.Namespace = probe.Kind, strings.Replace(probe.Name, name, role.Name, 1), probe.Namespace
			role.labels, role.Indent = labels.Merge(role.labels, probe.labels), probe.Indent
			all.Roles = append(all.Roles, &role)
		}
	}
	bindings := 0
	for _, probe := range built.Bindings {
		name, last := probeName.FindString(probe.RoleRef.Name), len(probe.Subjects)-1
		if last < 0 || probe.Subjects[last].Kind != probePrefix {
			all.Bindings = append(all.Bindings, probe)
			continue
		}
		at, _ := strconv.Atoi(probe.Subjects[last].Name)
		for _, m := range c.groups[name] {
			binding := *probe
			binding.Source, binding.Subjects = m.bindings[at].Source, probe.Subjects[:last]
			binding.RoleRef.Name = strings.Replace(probe.RoleRef.Name, name, m.role.Name, 1)
			all.Bindings, bindings = append(all.Bindings, &binding), bindings+1
		}
	}
	for _, group := range c.groups {
		bindings -= len(group) * len(group[0].bindings)
	}
	isProbe := func(b *Binding) bool { return probeName.MatchString(b.RoleRef.Name) }
	return all, bindings >= 0 && !slices.ContainsFunc(all.Bindings, isProbe)
}
