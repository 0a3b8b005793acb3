// Package config reads .ownerrbac.yaml, which settles what discovery cannot.
package config

import (
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// File is the name of the configuration, at the project's root.
const File = ".ownerrbac.yaml"

// Version is the only version of the format.
const Version = "1"

// Config is a project's settings. The zero value is that of a project with no file.
type Config struct {
	Version string `yaml:"version"`
	// Roles replace the discovery of roles.
	Roles []Role `yaml:"roles"`
	// Workloads are those that no manifest holds.
	Workloads []Workload `yaml:"workloads"`
	// Exclude holds the files and folders in which no manifest is looked for.
	Exclude []Pattern `yaml:"exclude"`
	// Tags are Go build tags.
	Tags    []string  `yaml:"tags"`
	Kinds   []Kind    `yaml:"kinds"`
	Silence []Silence `yaml:"silence"`
	// FailOn names the warnings and notes that fail a check.
	FailOn []codes.Selector `yaml:"failOn"`
	// All has every command work on the whole role.
	All bool `yaml:"all"`
	// Allow names the strong permissions that may be written, and Keep the grants that need no call.
	Allow []Grant `yaml:"allow"`
	Keep  []Grant `yaml:"keep"`
}

// Grant names permissions, for a stated reason.
type Grant struct {
	Group    string   `yaml:"group"`
	Resource string   `yaml:"resource"`
	Verbs    []string `yaml:"verbs"`
	Reason   string   `yaml:"reason"`
}

// Grants converts entries of the configuration.
func Grants(entries []Grant) (grants []model.Grant) {
	for _, entry := range entries {
		grants = append(grants, model.Grant(entry))
	}
	return grants
}

// Role names a home of the operator's role.
type Role struct {
	// Path is a file, or the folder of a chart or a kustomization.
	Path string `yaml:"path"`
	// Name picks one of several roles.
	Name string `yaml:"name"`
	// Programs are the folders of the main packages that run under the role. None means all.
	Programs []string `yaml:"programs"`
	// Position is that of the entry.
	Position model.Position `yaml:"-"`
}

// Workload states the account and the settings of a pod that a program creates, or that is deployed by other means.
type Workload struct {
	Account string `yaml:"account"`
	// Program is the directory of the main package. It defaults to the project's main program.
	Program string `yaml:"program"`
	// Args follow the executable.
	Args []string          `yaml:"args"`
	Env  map[string]string `yaml:"env"`
	// Position is that of the entry.
	Position model.Position `yaml:"-"`
}

// BuildInvocation returns how the workload starts its program.
func (w Workload) BuildInvocation() model.Invocation {
	invocation := model.Invocation{EntrypointKnown: true, Environment: map[string]model.Word{}}
	for name, value := range w.Env {
		invocation.Environment[name] = model.Word{Text: value}
	}
	for _, argument := range w.Args {
		invocation.Arguments = append(invocation.Arguments, invocation.ExpandWord(argument))
	}
	return invocation
}

// Kind gives the plural and scope of a kind that the project does not describe.
type Kind struct {
	Group  string `yaml:"group"`
	Kind   string `yaml:"kind"`
	Plural string `yaml:"plural"`
	// Scope is Namespaced, Cluster or empty.
	Scope string `yaml:"scope"`
	// Position is that of the entry.
	Position model.Position `yaml:"-"`
}

// Silence hides findings, for a stated reason.
type Silence struct {
	Code string `yaml:"code"`
	// File limits the entry to findings in these files, or about a role in them.
	File Pattern `yaml:"file"`
	// Account, Install and Values limit the entry to missing permissions of such subjects. Values is spelled as in a finding.
	Account string  `yaml:"account"`
	Install Pattern `yaml:"install"`
	Values  string  `yaml:"values"`
	// Match limits the entry to findings whose message holds this text.
	Match  string `yaml:"match"`
	Reason string `yaml:"reason"`
	// Position is that of the entry.
	Position model.Position `yaml:"-"`
}

// Pattern is a path from the project's root, in which * stands for part of a
// name and ** for any number of folders. A folder stands for all that it holds.
type Pattern string

func (p Pattern) compile() (*glob.Pattern, error) {
	compiler := glob.Compiler{Separators: []rune{'/'}, Globstar: true}
	return compiler.Compile(path.Clean(string(p)))
}

// Matches reports whether the pattern names the file or a folder above it.
func (p Pattern) Matches(file string) bool {
	compiled, err := p.compile()
	if err != nil || file == "" {
		return false
	}
	for at := file; at != "." && at != "/"; at = path.Dir(at) {
		// The second form matches a pattern with a leading slash.
		if compiled.Match(at) || compiled.Match("/"+at) {
			return true
		}
	}
	return false
}

// Excludes reports whether a file is hidden from discovery.
func (c Config) Excludes(file string) bool {
	return slices.ContainsFunc(c.Exclude, func(p Pattern) bool { return p.Matches(file) })
}

// Declared returns the configured kinds. Their version is empty: they stand for every one.
func (c Config) Declared() []model.DeclaredKind {
	var declared []model.DeclaredKind
	for _, kind := range c.Kinds {
		declared = append(declared, model.DeclaredKind{
			Kind:     schema.GroupVersionKind{Group: kind.Group, Kind: kind.Kind},
			Plural:   kind.Plural,
			Scope:    scopes[kind.Scope],
			Position: kind.Position,
		})
	}
	return declared
}

var scopes = map[string]model.Scope{"": model.UnknownScope, "Namespaced": model.Namespaced, "Cluster": model.ClusterScoped}

// Covers reports whether the entry hides the finding.
func (s Silence) Covers(finding model.Finding) bool {
	subjects := finding.Subjects
	if len(subjects) == 0 {
		subjects = []model.Subject{{}}
	}
	isInFile := s.File == "" || s.File.Matches(finding.Position.File)
	isUncovered := func(subject model.Subject) bool {
		return !s.coversSubject(subject) || !isInFile && !s.File.Matches(subject.RoleFile)
	}
	return s.Code == finding.Code.ID && strings.Contains(finding.Message, s.Match) && !slices.ContainsFunc(subjects, isUncovered)
}

func (s Silence) coversSubject(subject model.Subject) bool {
	for assignment := range strings.SplitSeq(s.Values, ", ") {
		if assignment != "" && !slices.Contains(strings.Split(subject.Values, ", "), assignment) {
			return false
		}
	}
	return (s.Account == "" || s.Account == subject.Account) && (s.Install == "" || s.Install.Matches(subject.Install))
}
