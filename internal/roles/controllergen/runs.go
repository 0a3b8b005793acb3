package controllergen

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Run is a command that generates a role.
type Run struct {
	Position model.Position
	RoleName string
	// Paths are package patterns relative to the root, such as "internal/...".
	Paths []string
	// Output is the file that it writes, relative to the root, or "" for none.
	Output string
}

// Reads reports whether the run reads the markers in a folder.
func (r Run) Reads(dir string) bool {
	return slices.ContainsFunc(r.Paths, func(pattern string) bool {
		prefix, below := strings.CutSuffix(pattern, "...")
		return pattern == dir || below && strings.HasPrefix(dir+"/", prefix)
	})
}

func (r Run) roles(markers []Marker) []Role {
	var roles []Role
	for _, marker := range markers {
		if !r.Reads(path.Dir(marker.Position.File)) {
			continue
		}
		name, namespace := cmp.Or(marker.Rule.RoleName, r.RoleName), marker.Rule.Namespace
		at := slices.IndexFunc(roles, func(role Role) bool { return role.Name == name && role.Namespace == namespace })
		if at < 0 {
			at, roles = len(roles), append(roles, Role{Run: r, Name: name, Namespace: namespace})
		}
		roles[at].Markers = append(roles[at].Markers, marker)
	}
	return roles
}

var rbacOption = regexp.MustCompile(`^\+?rbac:\w+=`)

// GeneratesRole reports whether a command runs the rbac generator, however it names the program.
func GeneratesRole(c script.Command) bool {
	return slices.ContainsFunc(c.Words, rbacOption.MatchString) && c.Words[0] != "echo"
}

func findRuns(p *project.Project, files []script.File) []Run {
	var runs []Run
	for _, file := range files {
		// A Makefile may have the option from a file that it includes.
		if !script.IsMakefile(file.Name) && !strings.Contains(file.Text, "rbac:") {
			continue
		}
		for _, c := range slices.Concat(file.Lines()...) {
			if GeneratesRole(c) {
				runs = append(runs, RunOf(p, c))
			}
		}
	}
	return runs
}

var unquote = strings.NewReplacer(`"`, "", "`", "")

// values returns all that follows a prefix in any word, with lists taken apart. An option
// is a marker, so it may start with a plus sign and hold strings in either of Go's quotes.
func values(words []string, prefix string) []string {
	var found []string
	for _, word := range words {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(word, "+"), prefix); ok {
			found = append(found, strings.FieldsFunc(unquote.Replace(rest), isListSyntax)...)
		}
	}
	return found
}

func isListSyntax(r rune) bool { return strings.ContainsRune("{},; ", r) }

// argument returns the value of an option's argument. Arguments come in any order.
func argument(words []string, option, name string) string {
	return cmp.Or(values(values(words, option+":"), name+"=")...)
}

// RunOf reads the options of a command that generates a role.
func RunOf(p *project.Project, c script.Command) Run {
	run := Run{Position: c.Position, RoleName: argument(c.Words, "rbac", "roleName"), Paths: packagePatterns(p, c)}
	if folder := outputFolder(c.Words); folder != "" {
		run.Output = path.Join(c.Path(folder), cmp.Or(argument(c.Words, "rbac", "fileName"), "role.yaml"))
	} else if file := c.Path(c.Output); writesToStdout(c.Words) && isProjectFile(c.Output) && fs.ValidPath(file) {
		run.Output = file
	}
	return run
}

func writesToStdout(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"output:stdout", "output:rbac:stdout"}, strings.TrimPrefix(word, "+"))
	})
}

// isProjectFile reports whether the target of a redirection is a constant path that is not absolute.
func isProjectFile(target string) bool {
	return target != "" && !path.IsAbs(target) && !strings.Contains(target, script.Unknown)
}

// outputFolder is "" if the role goes to no file. The generator's own rule wins over
// the one for all generators, and of two such rules the last does.
func outputFolder(words []string) string {
	for _, option := range []string{"output:rbac", "output"} {
		for _, word := range slices.Backward(words) {
			rule := []string{strings.TrimPrefix(word, "+")}
			folder := cmp.Or(argument(rule, option, "dir"), argument(rule, option+":artifacts", "config"))
			if folder != "" || rule[0] == option+":stdout" || rule[0] == option+":none" {
				return folder
			}
		}
	}
	return "config/rbac"
}

// packagePatterns are relative to the root. One that only a run could tell covers all of the command's folder.
func packagePatterns(p *project.Project, c script.Command) []string {
	patterns := values(c.Words, "paths=")
	if len(patterns) == 0 {
		return []string{c.Dir}
	}
	goMod, _ := p.ReadFile(c.Path("go.mod")) // Without one, no pattern starts with a module's path.
	module := modfile.ModulePath(goMod)
	for i, pattern := range patterns {
		if strings.ContainsAny(pattern, script.Unknown+"*") {
			pattern = "..."
		}
		if patterns[i] = c.Path(strings.TrimPrefix(pattern, module)); path.Ext(pattern) == ".go" {
			patterns[i] = path.Dir(patterns[i])
		}
	}
	return patterns
}
