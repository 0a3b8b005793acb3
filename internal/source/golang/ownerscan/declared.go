package ownerscan

import (
	"go/types"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// noteType remembers an owner's or dependent's type, and returns where it is declared.
func (s *scanner) noteType(t types.Type) (model.Position, bool) {
	named := goload.NamedOf(t)
	if named == nil || s.Universe.DeclOf(named.Obj()) == nil {
		return model.Position{}, false
	}
	s.kinds = union(s.kinds, []*types.Named{named})
	return s.Universe.DeclOf(named.Obj()).Position(), true
}

func (s *scanner) noteKind(kind flow.Identity) schema.GroupVersionKind {
	if kind.Of != nil && kind.Of.Type != nil {
		s.noteType(kind.Of.Type)
	}
	return kubeapi.WithoutHoles(kubeapi.GVKOf(kind))
}

func (s *scanner) declaredKinds() []model.DeclaredKind {
	var groups []string
	for _, ownership := range s.source.Ownerships {
		if ownership.Spelled && strings.Contains(ownership.Owner.Group, ".") {
			groups = union(groups, []string{ownership.Owner.Group})
		}
	}
	for _, group := range groups {
		s.noteGroup(group)
	}
	var declared []model.DeclaredKind
	for _, named := range s.kinds {
		if kind, ok := s.Declared(named); ok {
			declared = append(declared, kind)
		}
	}
	return declared
}

// noteGroup finds the types of a group that the source only spells out.
func (s *scanner) noteGroup(group string) {
	var packages []*goload.Package
	for _, decl := range s.Universe.Mentioning("AddKnownTypes", "AddKnownTypeWithName", "SchemeBuilder") {
		packages = union(packages, []*goload.Package{decl.Package()})
	}
	for _, pkg := range packages {
		if !pkg.Local && !slices.ContainsFunc(s.Universe.Files(pkg), func(file *goload.File) bool { return strings.Contains(file.Text, group) }) {
			continue
		}
		for _, registered := range s.Registrations(pkg) {
			if registered.Kind.Group == group && !strings.HasSuffix(registered.Kind.Kind, "List") {
				s.noteType(registered.Type)
			}
		}
	}
}
