package install

import (
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// joinLooseFiles makes installs of the files that no kustomization renders. Nothing
// says which of them are applied together, so they are joined by their references
// and by how near they lie.
func (s *Search) joinLooseFiles() {
	placed, folders := map[*manifest]bool{}, map[string][]*manifest{}
	for _, file := range s.files {
		folders[path.Dir(file.name)] = append(folders[path.Dir(file.name)], file)
	}
	for _, seed := range s.files {
		if seed.rendered || placed[seed] || !seed.grants() {
			continue
		}
		files := s.gather(seed, folders[path.Dir(seed.name)])
		for _, file := range files {
			placed[file] = placed[file] || path.Dir(file.name) == path.Dir(seed.name)
		}
		s.Installs = append(s.Installs, &Install{Name: seed.name, Loose: true, Objects: join(files)})
	}
}

func join(files []*manifest) Objects {
	var objects Objects
	for _, file := range files {
		objects.Add(file.Objects)
	}
	return objects
}

// gathering is a set of loose files that are applied together.
type gathering struct {
	files []*manifest
	// roles and bindings are by the role's name.
	roles    map[string][]*Role
	bindings map[string][]*Binding
	// running holds the accounts of the workloads.
	running map[string]bool
}

func (g *gathering) add(file *manifest) {
	g.files = append(g.files, file)
	for _, role := range file.Roles {
		g.roles[role.Name] = append(g.roles[role.Name], role)
	}
	for _, binding := range file.Bindings {
		g.bindings[binding.RoleRef.Name] = append(g.bindings[binding.RoleRef.Name], binding)
	}
	for _, workload := range file.Workloads {
		g.running[workload.Account] = g.running[workload.Account] || len(workload.Containers) > 0
	}
}

// takes reports whether a file can be an addition. One that is an install by itself, or repeats a role, is an alternative.
func (g *gathering) takes(file *manifest) bool {
	return !file.rendered && !file.isComplete() && !slices.ContainsFunc(file.Roles, func(mine *Role) bool {
		return slices.ContainsFunc(g.roles[mine.Name], func(other *Role) bool {
			return mine.Kind == other.Kind && SameNamespace(mine.Namespace, other.Namespace)
		})
	})
}

// gather returns the files that are applied with a file of roles.
func (s *Search) gather(seed *manifest, siblings []*manifest) []*manifest {
	if seed.isComplete() && !seed.isCSV() {
		return []*manifest{seed}
	}
	g := &gathering{roles: map[string][]*Role{}, bindings: map[string][]*Binding{}, running: map[string]bool{}}
	g.add(seed)
	for _, file := range siblings {
		if file != seed && g.takes(file) {
			g.add(file)
		}
	}
	for _, role := range join(g.files).Roles {
		if !(Objects{Bindings: g.bindings[role.Name]}).binds(role) {
			s.borrow(g, func(o Objects) bool { return o.binds(role) })
		}
	}
	for _, binding := range join(g.files).Bindings {
		if !slices.ContainsFunc(g.roles[binding.RoleRef.Name], binding.refersTo) {
			s.borrow(g, func(o Objects) bool { return slices.ContainsFunc(o.Roles, binding.refersTo) })
		}
		for _, subject := range binding.accounts() {
			s.borrowWorkloads(g, subject.Name)
		}
	}
	// The list grows, as a member may aggregate others in turn.
	for i := 0; i < len(g.files); i++ { //nolint:intrange // A range would fix the length.
		for _, role := range g.files[i].Roles {
			if len(role.members) > 0 {
				s.borrowMembers(g, role)
			}
		}
	}
	return g.files
}

// borrowMembers adds the loose files with the members of an aggregated role: those
// in or below the seed's folder or, if it has none, the folder of the nearest.
func (s *Search) borrowMembers(g *gathering, aggregate *Role) {
	holdsMember := func(file *manifest) bool {
		return !file.rendered && slices.ContainsFunc(file.Roles, aggregate.aggregates) && !file.isComplete()
	}
	nearest := s.nearest(g.files[0], holdsMember)
	if nearest == nil {
		return
	}
	folder := path.Dir(g.files[0].name)
	if !project.Inside(nearest.name, folder) {
		folder = path.Dir(nearest.name)
	}
	for _, file := range s.files {
		if project.Inside(file.name, folder) && holdsMember(file) && g.takes(file) {
			g.add(file)
		}
	}
}

// borrow adds the nearest loose file that has something.
func (s *Search) borrow(g *gathering, has func(Objects) bool) {
	if nearest := s.nearest(g.files[0], func(file *manifest) bool { return has(file.Objects) && g.takes(file) }); nearest != nil {
		g.add(nearest)
	}
}

// borrowWorkloads adds the workloads of an account from the nearest folder that has any, and nothing else of their files.
func (s *Search) borrowWorkloads(g *gathering, account string) {
	runs := func(workload *Workload) bool { return workload.Account == account && len(workload.Containers) > 0 }
	if account == defaultAccount || g.running[account] {
		return
	}
	// One search is enough, whatever it finds.
	g.running[account] = true
	nearest := s.nearest(g.files[0], func(file *manifest) bool { return slices.ContainsFunc(file.Workloads, runs) })
	if nearest == nil {
		return
	}
	for _, file := range s.files {
		if slices.ContainsFunc(file.Workloads, runs) && path.Dir(file.name) == path.Dir(nearest.name) {
			borrowed := &manifest{name: file.name + "#" + account}
			for _, workload := range file.Workloads {
				if copied := *workload; runs(workload) {
					copied.Borrowed, borrowed.Workloads = true, append(borrowed.Workloads, &copied)
				}
			}
			g.add(borrowed)
		}
	}
}

func (s *Search) nearest(seed *manifest, fits func(*manifest) bool) *manifest {
	var best *manifest
	for _, file := range s.files {
		if fits(file) && (best == nil || Nearness(seed.name, file.name) > Nearness(seed.name, best.name)) {
			best = file
		}
	}
	return best
}

// Nearness counts the leading folders that two paths share.
func Nearness(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 0
	for shared < min(len(first), len(second)) && first[shared] == second[shared] {
		shared++
	}
	return shared
}

func (o Objects) binds(role *Role) bool {
	return slices.ContainsFunc(o.Bindings, func(binding *Binding) bool { return binding.refersTo(role) })
}

func (m *manifest) isCSV() bool { return slices.ContainsFunc(m.Roles, (*Role).InCSV) }

// isComplete reports whether the file alone holds a workload and a role for it.
func (m *manifest) isComplete() bool {
	return len(m.Workloads) > 0 && slices.ContainsFunc(m.Roles, m.binds)
}
