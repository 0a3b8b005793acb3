// Package workload tells which of a project's programs a workload runs.
package workload

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Matcher knows the names under which a project's programs are built and shipped.
type Matcher struct {
	project  *project.Project
	identity identity
	programs []model.Program
	// binaries are the names of each program's executable.
	binaries map[model.Program][]string
	// entrypoint is the executable that the top Dockerfile starts, and entry its program.
	entrypoint string
	entry      []model.Program
	main       []model.Program
	stages     []script.Stage
}

// NewMatcher returns a matcher for the programs. Where the project does not say
// which is its operator, one of the likely ones is preferred.
func NewMatcher(p *project.Project, commands *script.Commands, programs, likely []model.Program) *Matcher {
	m := &Matcher{project: p, identity: readIdentity(p, commands, slices.Concat(likely, programs)), programs: programs, binaries: map[model.Program][]string{}}
	for _, program := range programs {
		m.binaries[program] = []string{m.nameOf(program)}
	}
	m.entrypoint, m.stages = commands.Entrypoint(), commands.ListStages()
	for _, binary := range commands.Binaries() {
		if program, ok := m.builtFrom(binary); ok {
			m.binaries[program] = append(m.binaries[program], binary.Name)
			if binary.Name == m.entrypoint && m.entry == nil {
				m.entry = []model.Program{program}
			}
		}
	}
	if m.entry == nil {
		m.entry = m.where(func(program model.Program) bool { return m.entrypoint != "" && m.nameOf(program) == m.entrypoint })
	}
	m.main = m.findMain(likely)
	return m
}

func (m *Matcher) builtFrom(binary script.Binary) (model.Program, bool) {
	for _, dir := range binary.Packages {
		_, inModule, _ := strings.Cut(dir+"/", m.identity.module+"/")
		for _, program := range m.programs {
			if program.Dir == dir || m.identity.module != "" && inModule == program.Dir+"/" {
				return program, true
			}
		}
	}
	return model.Program{}, false
}

// anonymous matches the folders that say nothing of the program in them.
var anonymous = regexp.MustCompile(`^(cmd|main|v\d+((alpha|beta)\d+)?)$`)

// nameOf returns the name that a program's folder gives it.
func (m *Matcher) nameOf(program model.Program) string {
	dir := program.Dir
	for anonymous.MatchString(path.Base(dir)) {
		dir = path.Dir(dir)
	}
	if dir == "." || dir == "" {
		return cmp.Or(m.identity.names...)
	}
	return path.Base(dir)
}

func (m *Matcher) where(fits func(model.Program) bool) []model.Program {
	return slices.DeleteFunc(slices.Clone(m.programs), func(program model.Program) bool { return !fits(program) })
}

func (m *Matcher) findMain(likely []model.Program) []model.Program {
	if len(m.programs) == 1 {
		return m.programs
	}
	if len(m.entry) > 0 {
		return m.entry
	}
	named := m.where(func(program model.Program) bool {
		name := m.nameOf(program)
		return strings.Count(program.Dir, "/") <= 1 &&
			(isRoleWord(name) || slices.ContainsFunc(m.identity.names, func(own string) bool { return endsWith(own, name) }))
	})
	if len(named) == 0 {
		named = m.where(func(program model.Program) bool {
			return project.Inside(program.Dir, "cmd") && (len(likely) == 0 || slices.Contains(likely, program))
		})
	}
	if both := slices.DeleteFunc(slices.Clone(named), func(program model.Program) bool { return !slices.Contains(likely, program) }); len(both) > 0 {
		named = both
	}
	if len(named) == 1 {
		return named
	}
	return nil
}

// Main returns the program that the project's own image starts, if that can be told.
func (m *Matcher) Main() []model.Program { return m.main }

// Names reports whether the name of a workload, an account or a role ends in a program's.
func (m *Matcher) Names(program model.Program, name string) bool {
	return endsWith(withoutKindWords(name), m.nameOf(program))
}

// EndsLike reports whether a text holds the last word of a program's name, as
// newControllerRole does that of virt-controller.
func (m *Matcher) EndsLike(program model.Program, text string) bool {
	name := words(m.nameOf(program))
	return len(name) > 0 && holds(text, name[len(name)-1])
}

// IsProjectName reports whether a role is named after the project and nothing else.
func (m *Matcher) IsProjectName(name string) bool {
	return slices.ContainsFunc(m.identity.names, func(own string) bool { return stem(own) != "" && stem(own) == stem(withoutKindWords(name)) })
}

// NamesProject reports whether a name is made from the project's.
func (m *Matcher) NamesProject(name string) bool { return m.identity.isNamedIn(name) }

// withoutKindWords makes "agent" of "agent-cluster-role".
func withoutKindWords(name string) string {
	all := words(name)
	for len(all) > 1 && slices.Contains([]string{"role", "cluster", "clusterrole", "sa", "serviceaccount", "account", "service"}, all[len(all)-1]) {
		all = all[:len(all)-1]
	}
	return strings.Join(all, "-")
}

// IsOwn reports whether a workload runs an image that may be the project's.
func (m *Matcher) IsOwn(workload *install.Workload) bool {
	return m.moduleOf(workload) == "." && slices.ContainsFunc(workload.Containers, m.IsOwnContainer)
}

// IsOwnContainer reports whether the image of container may be the project's.
func (m *Matcher) IsOwnContainer(container install.Container) bool {
	image := parseImage(container.Image)
	return m.identity.owns(image) && (!image.isPlaceholder() || m.mayStartMain(container))
}

// mayStartMain is false for a container whose command names something other than the operator.
func (m *Matcher) mayStartMain(container install.Container) bool {
	return len(container.Command) == 0 || slices.ContainsFunc(executables(container), func(name string) bool {
		return isRoleWord(name) || m.IsProjectName(name) || name == m.entrypoint
	})
}

// Starts reports whether a workload's command has the name of a program's executable, whatever its image.
func (m *Matcher) Starts(workload *install.Workload, program model.Program) bool {
	return slices.ContainsFunc(workload.Containers, func(container install.Container) bool {
		return slices.ContainsFunc(executables(container), func(name string) bool { return slices.Contains(m.binaries[program], name) })
	})
}

// SharesMaker reports whether one of a workload's images is published by the owner of the project's module.
func (m *Matcher) SharesMaker(workload *install.Workload) bool {
	return slices.ContainsFunc(
		workload.Containers,
		func(container install.Container) bool { return m.identity.sharesMakerWith(parseImage(container.Image)) },
	)
}

// moduleOf returns the folder of the Go module with an image of its own that a workload is part of.
func (m *Matcher) moduleOf(workload *install.Workload) string {
	dir := path.Dir(workload.Position.File)
	for dir != "." && (!m.project.Exists(path.Join(dir, "go.mod")) || !m.project.Exists(path.Join(dir, "Dockerfile"))) {
		dir = path.Dir(dir)
	}
	return dir
}

// SameImage reports whether two workloads have an image of one name, in whatever registry and version.
func SameImage(a, b *install.Workload) bool {
	return len(a.Containers) > 0 && len(b.Containers) > 0 &&
		parseImage(a.Containers[0].Image).name == parseImage(b.Containers[0].Image).name
}
