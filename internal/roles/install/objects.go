package install

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/longlist"
)

const (
	kindCSV        = "ClusterServiceVersion"
	defaultAccount = "default"
)

func isRole(kind string) bool { return kind == KindRole || kind == KindClusterRole }

func isBinding(kind string) bool { return kind == "RoleBinding" || kind == "ClusterRoleBinding" }

// podSpecPath returns the keys that lead to the pod's spec, or nil for a kind that starts no pods.
func podSpecPath(kind string) []string {
	switch kind {
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "DeploymentConfig":
		return []string{"spec", "template", "spec"}
	case "CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	case "Pod":
		return []string{"spec"}
	}
	return nil
}

// isRead reports whether documents of a kind can hold objects of an install.
func isRead(kind string) bool {
	return isRole(kind) || isBinding(kind) || podSpecPath(kind) != nil || kind == kindCSV || kind == "Template"
}

// parseYAML reads the objects of a file without parsing the documents of other kinds.
func parseYAML(file string, data []byte, readOnly string) (Objects, error) {
	documents, err := parseDocuments(file, data)
	if err != nil {
		return Objects{}, err
	}
	return readAll(documents, readOnly)
}

func parseDocuments(file string, data []byte) ([]yamldoc.Document, error) {
	return yamldoc.Parse(file, longlist.Fold(kustomize.Sieve(data, isRead)).Text)
}

func readAll(documents []yamldoc.Document, readOnly string) (Objects, error) {
	var objects Objects
	for _, document := range documents {
		source := Source{Position: document.Position, ReadOnly: readOnly, Document: document.Index}
		if err := objects.read(document, source); err != nil {
			return Objects{}, err
		}
	}
	return objects, nil
}

func (o *Objects) read(document yamldoc.Document, source Source) error {
	// Other API groups have kinds named Role too.
	group, _, grouped := strings.Cut(document.APIVersion, "/")
	rbac := !grouped || group == rbacv1.GroupName || group == "authorization.openshift.io"
	switch {
	case rbac && isRole(document.Kind):
		return o.readRole(document, source)
	case rbac && isBinding(document.Kind):
		o.readBinding(document, source)
	case document.Kind == kindCSV:
		return o.readCSV(document, source)
	case document.Kind == "Template":
		return o.readOpenShiftTemplate(document, source)
	case podSpecPath(document.Kind) != nil:
		pod := yamldoc.Lookup(document.Node, podSpecPath(document.Kind)...)
		o.readWorkload(document.Position, document.Name, document.Namespace, pod)
		workload := o.Workloads[len(o.Workloads)-1]
		workload.Finite = workload.Finite || strings.HasSuffix(document.Kind, "Job")
	}
	return nil
}

func (o *Objects) readRole(document yamldoc.Document, source Source) error {
	role := &Role{Source: source, Kind: document.Kind, Name: document.Name, Namespace: document.Namespace, labels: map[string]string{}}
	for _, label := range yamldoc.Entries(yamldoc.Lookup(document.Node, "metadata", "labels")) {
		role.labels[label.Key.Value] = yamldoc.Text(label.Value)
	}
	var aggregation rbacv1.AggregationRule
	if err := document.DecodeNode(yamldoc.Lookup(document.Node, "aggregationRule"), &aggregation); err != nil {
		return err
	}
	for _, selector := range aggregation.ClusterRoleSelectors {
		members, err := metav1.LabelSelectorAsSelector(&selector)
		if err != nil {
			return &model.InputError{Position: document.Position, Cause: err}
		}
		role.members = append(role.members, members)
	}
	return o.addRole(role, document, document.Node)
}

// addRole adds a role with the rules that a mapping of its document holds.
func (o *Objects) addRole(role *Role, document yamldoc.Document, holder *yaml.Node) error {
	role.Path = append(slices.Clone(role.Path), "rules")
	rules := yamldoc.Lookup(holder, "rules")
	if rules != nil && rules.Kind == yaml.SequenceNode && rules.Style&yaml.FlowStyle == 0 {
		role.Indent = rules.Column - 1
	}
	o.Roles = append(o.Roles, role)
	// In a template, a placeholder may stand for a list.
	if err := document.DecodeNode(rules, &role.Rules); err != nil && role.ReadOnly == "" {
		return err
	}
	role.Rules = longlist.Unfold(role.Rules)
	return nil
}

func (o *Objects) readBinding(document yamldoc.Document, source Source) {
	binding := &Binding{Source: source, ClusterWide: document.Kind == "ClusterRoleBinding", Namespace: document.Namespace}
	binding.RoleRef.Kind = yamldoc.Text(document.Node, "roleRef", "kind")
	binding.RoleRef.Name = yamldoc.Text(document.Node, "roleRef", "name")
	for _, subject := range yamldoc.Items(document.Node, "subjects") {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{
			Kind: yamldoc.Text(subject, "kind"), Name: yamldoc.Text(subject, "name"), Namespace: yamldoc.Text(subject, "namespace"),
		})
	}
	o.Bindings = append(o.Bindings, binding)
}

func (o *Objects) readWorkload(position model.Position, name, namespace string, pod *yaml.Node) {
	workload := &Workload{
		Position: position, Name: name, Namespace: namespace,
		Account: cmp.Or(yamldoc.Text(pod, "serviceAccountName"), yamldoc.Text(pod, "serviceAccount"), defaultAccount),
		Finite:  slices.Contains([]string{"Never", "OnFailure"}, yamldoc.Text(pod, "restartPolicy")),
	}
	for _, container := range slices.Concat(yamldoc.Items(pod, "containers"), yamldoc.Items(pod, "initContainers")) {
		workload.Containers = append(workload.Containers, ReadContainer(container))
	}
	o.Workloads = append(o.Workloads, workload)
}

func (o *Objects) readOpenShiftTemplate(document yamldoc.Document, source Source) error {
	for i, item := range yamldoc.Items(document.Node, "objects") {
		for _, object := range yamldoc.Documents(document.Position.File, []*yaml.Node{item}) {
			inner := source
			inner.Position, inner.Path = object.Position, slices.Concat(source.Path, []string{"objects", strconv.Itoa(i)})
			if err := o.read(object, inner); err != nil {
				return err
			}
		}
	}
	return nil
}
