package install

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// ReadManifests reads the files of YAML and JSON, and the templates of them that are not part of a chart.
func (s *Search) ReadManifests() {
	named := func(file string) bool { return slices.Contains(s.options.Named, file) }
	fits := func(file string) bool { return (isManifest(file) || named(file)) && !kustomize.IsFile(file) }
	s.ReadFiles(fits, func(file string, data []byte) (Objects, error) {
		if !named(file) && !mayHoldObjects(data) {
			return Objects{}, nil
		}
		objects, err := ParseManifest(file, data)
		if err != nil && (named(file) || mentionsRole(data)) {
			return objects, err
		}
		if failure, ok := errors.AsType[*model.InputError](err); ok && hasLine(data, "roleRef", roleRefKey) && !project.AnySide.Holds(file) {
			cause := "its binding is in a file that cannot be parsed: " + failure.Cause.Error()
			s.Unread = append(s.Unread, Unread{Position: failure.Position, Cause: cause, Text: data})
		}
		s.noteLeftOver(file, data, objects)
		return objects, nil
	})
}

func isManifest(file string) bool {
	switch path.Ext(file) {
	case ".yaml", ".yml", ".json", ".in", ".j2", ".jinja", ".tmpl", ".tpl", ".gotmpl", ".template", ".envsubst":
		return true
	}
	return false
}

var roleKind = regexp.MustCompile(`\bkind["']?\s*:[^\n]*(Role|ClusterServiceVersion)\b`)

var roleRefKey = regexp.MustCompile(`^[^#]*\broleRef["']?\s*:`)

// mentionsRole reports whether text seems to declare a role.
func mentionsRole(text []byte) bool {
	return (bytes.Contains(text, []byte("rules")) || bytes.Contains(text, []byte("permissions"))) &&
		hasLine(text, "kind", roleKind)
}

func hasLine(text []byte, word string, pattern *regexp.Regexp) bool {
	return lineWith(text, word, pattern) > 0
}

// lineWith returns the first line that a pattern matches, or 0. It tries only the lines that hold a word, which is many times faster.
func lineWith(text []byte, word string, pattern *regexp.Regexp) int {
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(word))
		if at < 0 {
			return 0
		}
		start := from + bytes.LastIndexByte(text[from:from+at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		if pattern.Match(line) {
			return bytes.Count(text[:start], []byte("\n")) + 1
		}
		from = start + len(line)
	}
}

// mayHoldObjects is a cheap test, which passes all UTF-16 as it cannot search it.
func mayHoldObjects(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) ||
		bytes.Contains(data, []byte("Role")) || bytes.Contains(data, []byte("containers")) ||
		bytes.Contains(data, []byte(kindCSV))
}

// ParseManifest reads a file as YAML, or else as a template.
func ParseManifest(file string, data []byte) (Objects, error) {
	objects, err := parseYAML(file, data, "")
	unnamed := slices.ContainsFunc(objects.Roles, func(role *Role) bool { return role.Name == "" })
	if (err != nil || unnamed) && len(chart.Actions(data)) > 0 {
		if masked := ParseTemplate(file, 1, data, inTemplate); !masked.isEmpty() {
			return masked, nil
		}
	}
	if err != nil && variable.Match(data) {
		if masked, ok := parseSubstituted(file, data); ok {
			return masked, nil
		}
	}
	for _, role := range objects.Roles {
		// An OpenShift template has variables too, but no shell reads it.
		if len(role.Path) == 1 && shellVariable.MatchString(role.Name+" "+role.Namespace) {
			role.ReadOnly = inShellTemplate
			role.Forceable = true
		}
	}
	return objects, err
}

var shellVariable = regexp.MustCompile(`\$\{?[A-Za-z_]`)

const (
	inTemplate      = "the role is in a template that cannot be rendered to prove an edit"
	inShellTemplate = "the role is in a shell template, which cannot be rendered to prove an edit"
)

// variable matches what envsubst, make or sed would replace.
var variable = regexp.MustCompile(`\$\{[^{}\n]+\}|\$\(\w+\)|\$[A-Za-z_]\w*|@\w+@|%\w+%`)

// parseSubstituted reads a file that is YAML only once its variables are replaced. One that stands for lines or for
// a list is left out. It fails if the file has a fault on any other line.
func parseSubstituted(file string, data []byte) (Objects, bool) {
	lines := bytes.SplitAfter(data, []byte("\n"))
	masked := make([][]byte, len(lines))
	for i, line := range lines {
		switch rest := variable.ReplaceAll(line, nil); {
		case len(rest) < len(line) && standsForLines.Match(rest):
			// A key stays, with its dash: it may be the first of a rule.
			if masked[i] = rest; !bytes.Contains(rest, []byte(":")) {
				masked[i] = []byte("\n")
			}
		default:
			masked[i] = variable.ReplaceAllFunc(line, func(name []byte) []byte { return []byte(nameFor(string(name))) })
		}
	}
	objects, err := parseYAML(file, bytes.Join(masked, nil), "")
	for _, role := range objects.Roles {
		role.ReadOnly = inShellTemplate
	}
	for _, binding := range objects.Bindings {
		binding.ReadOnly = inShellTemplate
	}
	return objects, err == nil
}

// standsForLines matches what is left of a line whose variable is all of it, of an item, or of one of a role's lists.
var standsForLines = regexp.MustCompile(`^[\s-]*((rules|apiGroups|resources|resourceNames|nonResourceURLs|verbs|labels|aggregationRule):\s*)?(#.*\s*)?$`)

// nameFor makes a name of the text that stands for one, so that equal texts give equal names.
func nameFor(text string) string { return "__" + punctuation.ReplaceAllString(text, "") + "__" }

// ParseTemplate reads what it can of a template that starts at a line of a file, without running it.
func ParseTemplate(file string, firstLine int, data []byte, readOnly string) Objects {
	masked := chart.Mask(data, func(a chart.Action) string { return nameFor(a.Body) })
	// Each document is read alone, so that one that makes no sense hides no other.
	var objects Objects
	for line, document := range yamldoc.Split(masked) {
		if found, err := parseYAML(file, document, readOnly); err == nil {
			found.eachPosition(func(position *model.Position) { position.Line += firstLine + line - 2 })
			objects.Add(found)
		}
	}
	return objects
}

var punctuation = regexp.MustCompile(`[^[:alnum:]]+`)
