package ansible

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// imageHome is the working directory of ansible-operator's image.
const imageHome = "/opt/ansible/"

// contentFolders are where Ansible looks in a role and beside a playbook. They are read whole,
// since the name of what a task includes or looks up is often put together as it runs.
var contentFolders = []string{"tasks", "handlers", "meta", "defaults", "vars", "group_vars", "host_vars", "templates", "files"}

// start reads what the watch and its finalizer name.
func (r *run) start() {
	r.variables.defineResource(r.watch.Kind)
	file := r.watch.Position.File
	for _, entries := range []*yaml.Node{r.watch.Node, yamldoc.Lookup(r.watch.Node, "finalizer")} {
		for _, entry := range yamldoc.Entries(entries) {
			switch name := yamldoc.Text(entry.Value); strings.ToLower(entry.Key.Value) {
			case "playbook":
				r.reachPlaybook(name, at(file, entry.Value))
			case "role":
				r.reachRole(name, at(file, entry.Value))
			}
		}
	}
	r.walk(file, r.watch.Node, nil)
}

func at(file string, node *yaml.Node) model.Position {
	return model.Position{File: file, Line: node.Line}
}

func (r *run) reachPlaybook(name string, from model.Position) {
	if name == "" {
		return
	}
	found := matching(r.files, path.Join(path.Dir(from.File), pattern(name)))
	if len(found) == 0 {
		found = endingIn(r.files, pattern(name))
	}
	if len(found) == 0 {
		r.reportUnread(from, "the playbook "+project.UnmaskEnvironment(name)+" is not in the project", "Correct the path, or put the playbook there before this runs.")
	}
	for _, file := range found {
		if dir := path.Dir(file); !slices.Contains(r.playbookDirs, dir) {
			r.playbookDirs = append(r.playbookDirs, dir)
			r.reachContent(dir)
		}
		r.read(file, true)
	}
}

func (r *run) reachRole(name string, from model.Position) {
	if name == "" {
		return
	}
	wanted := pattern(name)
	if parts := strings.Split(wanted, "."); len(parts) == 3 && !strings.Contains(wanted, "/") {
		wanted = path.Join(parts[0], parts[1], "roles", parts[2])
	}
	found := endingIn(r.roles, path.Join("roles", wanted))
	if len(found) == 0 {
		r.reportUnread(from, "the role "+project.UnmaskEnvironment(name)+" is not in the project", "Correct the name, or install the role under roles/ before this runs.")
	}
	for _, dir := range found {
		r.reachContent(dir)
	}
}

// roleAround returns the folder above the first content folder in a path, or "".
func roleAround(file string) string {
	parts := strings.Split(path.Dir(file), "/")
	for i, part := range parts {
		if i > 0 && parts[i-1] != "roles" && slices.Contains(contentFolders, part) {
			return path.Join(parts[:i]...)
		}
	}
	return ""
}

func (r *run) reachContent(dir string) {
	for _, folder := range contentFolders {
		r.reachFiles(path.Join(dir, folder))
	}
}

// reachFiles reads the files that match a pattern, or lie in a folder that does.
func (r *run) reachFiles(wanted string) {
	if r.searched[wanted] {
		return
	}
	r.searched[wanted] = true
	literal, _, _ := strings.Cut(wanted, "*")
	first, _ := slices.BinarySearch(r.files, literal)
	for _, file := range r.files[first:] {
		if !strings.HasPrefix(file, literal) {
			return
		}
		if matches, _ := path.Match(wanted, file); matches || project.Inside(file, wanted) {
			r.read(file, false)
		}
	}
}

func endsPath(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_*./-", c)
}

// reachMentioned reads the files that a text names, whichever module, lookup or command takes the name.
func (r *run) reachMentioned(file, text string) {
	for word := range strings.FieldsFuncSeq(pattern(text)+" "+text, endsPath) {
		if !strings.ContainsAny(word, "./") {
			continue
		}
		dirs := append([]string{path.Dir(file), roleAround(file)}, r.playbookDirs...)
		// An expression at the start stands for one of those folders, as role_path does.
		name, absolute := strings.CutPrefix(strings.TrimPrefix(word, "*/"), imageHome)
		if absolute {
			dirs = []string{".", path.Dir(r.watch.Position.File)}
		}
		for _, dir := range dirs {
			if dir != "" && strings.Trim(name, "*./") != "" {
				r.reachFiles(path.Join(dir, name))
			}
		}
	}
}

// pattern puts a star for each part of a name that is only known at run time.
func pattern(name string) string {
	return project.MaskedVariable.ReplaceAllString(replaceTags(name, func(tag) string { return "*" }), "*")
}

func matching(names []string, wanted string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		matches, _ := path.Match(wanted, name)
		return !matches
	})
}

// endingIn returns the names that share the longest end with a path in the image, and are no test's.
func endingIn(names []string, wanted string) (found []string) {
	for parts := strings.Split(path.Clean(wanted), "/"); len(parts) > 0 && len(found) == 0; parts = parts[1:] {
		for _, name := range names {
			own := strings.Split(name, "/")
			end := path.Join(own[max(0, len(own)-len(parts)):]...)
			if matches, _ := path.Match(strings.Join(parts, "/"), end); matches && !isForDevelopers(name) {
				found = append(found, name)
			}
		}
	}
	return found
}

func isForDevelopers(name string) bool {
	return project.AnySide.Holds(path.Dir(name)) || strings.Contains("/"+name, "/molecule/")
}

var setOn = regexp.MustCompile(`(?im)^[^#\n]*` + flagField + `\W+(true|yes)\b`)

// reportUnreached names the other manifests that set the flag: a task may reach one by a path that only the image knows.
func (s *scan) reportUnreached(reached map[string]bool) {
	isOther := func(file string) bool {
		return !reached[file] && !isForDevelopers(file) && slices.Contains([]string{".yaml", ".yml", ".json", ".j2"}, path.Ext(file))
	}
	for file, data := range s.project.Contents(isOther) {
		if !bytes.Contains(data, []byte(flagField)) {
			continue
		}
		if match := setOn.FindIndex(data); match != nil {
			note := codes.UnreadFile.At(model.Position{File: file, Line: 1 + bytes.Count(data[:match[1]], []byte("\n"))},
				"this file sets a blocking owner reference, but no watch is seen to reach it",
				"If the operator applies it, grant update on its owner's finalizers by hand.")
			note.Severity = model.Note
			s.report(note)
		}
	}
}

// read takes a file as YAML if it is that before any rendering, and else as a template.
func (r *run) read(file string, isPlaybook bool) {
	// Scripts and modules are reported as another language.
	if r.reached[file] || slices.Contains([]string{".md", ".py", ".sh"}, path.Ext(file)) {
		return
	}
	r.reached[file] = true
	data, err := r.project.ReadFile(file)
	if failure, ok := errors.AsType[*model.InputError](err); ok {
		r.reportUnread(failure.Position, "the file cannot be read ("+failure.Cause.Error()+")", "Repair it.")
		return
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(file, roleAround(file)+"/"), "/")
	roots, err := yamldoc.Roots(file, data)
	// A template may lie among the tasks that look it up.
	holdsTasks := isPlaybook || folder == "tasks" && (path.Ext(file) == ".yml" || path.Ext(file) == ".yaml") &&
		(strings.HasPrefix(path.Base(file), "main.") || !tagStart.Match(data))
	if failure, ok := errors.AsType[*model.InputError](err); ok && holdsTasks {
		r.reportUnread(failure.Position, "Ansible cannot load the file ("+failure.Cause.Error()+")", "Repair it.")
		return
	}
	if err != nil || slices.ContainsFunc(roots, hasBareExpression) {
		r.readText(model.Position{File: file, Line: 1}, string(data))
		return
	}
	for _, root := range roots {
		switch {
		case folder == "meta":
			r.reachRoles(file, yamldoc.Items(root, "dependencies"))
		case folder != "templates" && folder != "files" && yamldoc.Lookup(root, "metadata") == nil:
			r.variables.defineAll(root)
		}
		r.walk(file, root, nil)
	}
}

// hasBareExpression looks for an unquoted {{ }}, which YAML takes for a mapping whose key is a mapping.
func hasBareExpression(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode ||
		slices.ContainsFunc(node.Content, hasBareExpression)
}

// reachRoles takes a list of roles, each with its parameters.
func (r *run) reachRoles(file string, list []*yaml.Node) {
	for _, item := range list {
		r.variables.defineAll(item)
		r.reachRole(firstText(item, yamldoc.Lookup(item, "role"), yamldoc.Lookup(item, "name")), at(file, item))
	}
}

func firstText(nodes ...*yaml.Node) string {
	for _, node := range nodes {
		if text := yamldoc.Text(node); text != "" {
			return text
		}
	}
	return ""
}
