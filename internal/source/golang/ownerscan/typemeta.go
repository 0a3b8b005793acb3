package ownerscan

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

func (s *scanner) reportNoAPIVersion(site flow.Expr, kind flow.Value) {
	evidence := s.Evidence(site, kind.Trail)
	finding := codes.EmptyOwnerKind.At(evidence.Site, fmt.Sprintf("this reference to a %s is given no apiVersion", kubeapi.GVKOf(kind.Identity).Kind),
		"Set APIVersion to the owner's group and version.")
	finding.ClusterError = `metadata.ownerReferences.apiVersion: Invalid value: "": must not be empty`
	s.report(finding, evidence)
}

// checkTypeMeta reports a kind that is copied from an object whose TypeMeta was left empty.
func (s *scanner) checkTypeMeta(site flow.Expr, kind flow.Value, siblings flow.Set) {
	hasDefault := slices.ContainsFunc(siblings, func(other flow.Value) bool { return other.Text == kind.Text && other.Of == nil })
	if kind.Of == nil || hasDefault {
		return
	}
	stored := s.StoredKinds(*kind.Of)
	if stored.Has(flow.Text) {
		return
	}
	var emptied, created, filled flow.Set
	for _, value := range stored.Filter(func(v flow.Identity) bool { return v.Class == flow.Unknown }) {
		switch access, ok := s.ClusterAccess(value.At); {
		case ok && s.leavesEmpty(value.At, access, *kind.Of):
			emptied = append(emptied, value)
		case s.IsListerRead(value.At):
			// An informer's first list gives a custom resource its TypeMeta, and later events do not.
			if emptied = append(emptied, value); !s.Universe.PackageOf(goload.NamedOf(kind.Of.Type).Obj()).Platform() {
				filled = append(filled, value)
			}
		case ok && (access.Verb == kubeapi.Create || access.Verb == kubeapi.Update):
			created = append(created, value)
		default:
			filled = append(filled, value)
		}
	}
	if len(filled) == 0 && len(emptied) == 0 {
		emptied = created
	}
	if len(emptied) == 0 {
		return
	}
	evidence := s.Evidence(site, emptied[0].Trail.Then(kind.Trail))
	finding := model.Finding{
		Code: codes.EmptyOwnerKind, Severity: model.Error, Position: evidence.Site,
		Message: fmt.Sprintf("this reference copies apiVersion and kind from a %s whose TypeMeta is left empty by the %s at %s",
			kubeapi.GVKOf(kind.Identity).Kind, s.Callee(emptied[0].At).Name, s.Position(emptied[0].At)),
		ClusterError: `metadata.ownerReferences.kind: Invalid value: "": must not be empty`,
		Fix:          fmt.Sprintf("Write apiVersion %q and kind %q out, or take them from the scheme.", kubeapi.WithoutHoles(kubeapi.GVKOf(kind.Identity)).GroupVersion(), kubeapi.GVKOf(kind.Identity).Kind),
	}
	if len(filled) > 0 {
		finding.Severity = model.Warning
	}
	s.report(finding, evidence)
}

// leavesEmpty reports whether a call decodes a typed object straight from the server, which drops its TypeMeta.
func (s *scanner) leavesEmpty(call flow.Expr, access kubeapi.Access, object flow.Identity) bool {
	if s.Callee(call).Name == "List" {
		// The items of a custom resource's list keep theirs.
		return access.Clientset && s.Universe.PackageOf(goload.NamedOf(object.Type).Obj()).Platform()
	}
	if access.Clientset || access.Verb != kubeapi.Read {
		return access.Clientset
	}
	resolved, _ := s.requests.ResolveCall(call)
	return resolved.Uncached
}
