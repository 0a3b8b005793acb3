// Package controllergen knows how a project runs controller-gen, which RBAC
// markers it honours, and how each of its versions lays out a role.
package controllergen

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Project is a project's use of controller-gen's RBAC generator. It reads
// files when they are first needed. A file that cannot be read tells it nothing.
type Project struct {
	runs    []Run
	version func() string
	markers func() []Marker
	roles   func() []Role
}

func newProject(runs []Run, version func() string, markers func() []Marker) *Project {
	return &Project{runs, version, markers, sync.OnceValue(func() []Role { return rolesOf(runs, markers()) })}
}

// Find returns nil for a project that neither runs the generator nor has markers for it.
func Find(p *project.Project) *Project {
	scripts := slices.DeleteFunc(script.Read(p).Files, func(file script.File) bool { return script.IsDockerfile(file.Name) })
	// The nearer the root, the more a file speaks for the project.
	slices.SortFunc(scripts, func(a, b script.File) int {
		return cmp.Or(strings.Count(a.Name, "/")-strings.Count(b.Name, "/"), cmp.Compare(a.Name, b.Name))
	})
	runs := findRuns(p, scripts)
	if len(runs) == 0 {
		runs = directiveRuns(p)
	}
	markers := sync.OnceValue(func() []Marker { return readMarkers(p) })
	if len(runs) == 0 && len(markers()) == 0 {
		return nil
	}
	return newProject(runs, sync.OnceValue(func() string { return pinnedVersion(p, scripts) }), markers)
}

// With returns the project as it is after the edit of a Go file.
func (g *Project) With(edit model.Edit) *Project {
	kept := slices.DeleteFunc(slices.Clone(g.markers()), func(marker Marker) bool { return marker.Position.File == edit.Path })
	markers := slices.Concat(kept, MarkersIn(edit.Path, edit.After))
	slices.SortFunc(markers, func(a, b Marker) int { return a.Position.Compare(b.Position) })
	return newProject(g.runs, g.version, func() []Marker { return markers })
}

// Runs returns the commands of Makefiles and scripts that generate a role.
func (g *Project) Runs() []Run { return g.runs }

// Version returns the version that the project pins, such as "v0.18.0", or "".
func (g *Project) Version() string { return g.version() }

// Role is a role that controller-gen writes, with the markers that make it.
type Role struct {
	Run             Run
	Name, Namespace string
	Markers         []Marker
}

// MayBeWrittenAs reports whether the role's run writes to the file of written under its name, in any namespace.
// An unknown file or name matches any.
func (r Role) MayBeWrittenAs(written model.Role) bool {
	return (r.Run.Output == "" || r.Run.Output == written.Position.File) && (r.Name == "" || r.Name == written.Name)
}

// Roles returns the roles that the markers make. With no known run, one run reads them all.
func (g *Project) Roles() []Role { return slices.Clone(g.roles()) }

func rolesOf(runs []Run, markers []Marker) []Role {
	if len(runs) == 0 {
		runs = []Run{{Paths: []string{"..."}}}
	}
	var roles []Role
	for _, run := range runs {
		roles = append(roles, run.roles(markers)...)
	}
	return roles
}
