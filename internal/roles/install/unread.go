package install

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/unread"
)

// Unread is a place that may hold a role, which is part of no install.
type Unread struct {
	Position model.Position
	Cause    string
	// Text is nil if nothing is known of the content.
	Text []byte
	// InPart is set if only some of the ways in which it renders were missed.
	InPart bool
}

// noteFailure records a manifest that is there and cannot be read. Package unread speaks of the files in other languages.
func (s *Search) noteFailure(file string, err error) {
	if (errors.Is(err, project.ErrTooLarge) || errors.Is(err, fs.ErrPermission)) && isManifest(file) && !project.AnySide.Holds(file) {
		s.Unread = append(s.Unread, Unread{Position: model.Position{File: file}, Cause: "the file is " + asInputError(err, file).Cause.Error()})
	}
}

var (
	// rolesKind does not match the kind of a binding, or of a CSV.
	rolesKind = regexp.MustCompile(`\bkind["']?\s*:[\s"']*(Cluster)?Role\b`)
	// makesRole matches a role's kind as a value, the constructors of client libraries, and the commands of Terraform and kubectl.
	makesRole = regexp.MustCompile(`(?i)\bkind\W{1,8}(cluster)?role\b|(cluster_?role|(rbac[\w.]*|v1|kubernetes_)\.?role)(_v1|builder)?["']?\s*(\.new\b|[({&"])` +
		`|\bcreate (cluster)?role\s`)
	rulesWord = regexp.MustCompile(`(?i)rules?\b|--verb`)
	groupsKey = regexp.MustCompile(`(?i)api_?groups`)
)

// noteLeftOver records the roles of a manifest beyond those that were read: they lie inside another object, or in a part of a
// template that makes no sense until it is run.
func (s *Search) noteLeftOver(file string, data []byte, read Objects) {
	if project.AnySide.Holds(file) || !bytes.Contains(data, []byte("verbs")) {
		return
	}
	if len(read.Roles) > 0 {
		s.noteDeclared(file, data, read)
	} else if line := lineWith(data, "kind", rolesKind); line > 0 && !isCRD(data) {
		cause := "it lies inside another object, or in a template that could not be read"
		s.Unread = append(s.Unread, Unread{Position: model.Position{File: file, Line: line}, Cause: cause, Text: data})
	}
}

// noteDeclared records the documents of a template that declare a role, and gave none when they were read as text.
func (s *Search) noteDeclared(file string, data []byte, read Objects) {
	if !slices.ContainsFunc(read.Roles, func(role *Role) bool { return role.ReadOnly == inTemplate }) && len(read.Roles) > 0 {
		return
	}
	for _, declared := range declaredRoles(file, data) {
		if !slices.ContainsFunc(read.Roles, func(role *Role) bool {
			return role.Position.Line >= declared.firstLine && role.Position.Line <= declared.lastLine
		}) {
			s.Unread = append(s.Unread, Unread{Position: declared.position, Cause: "its template could not be read as text", Text: declared.text})
		}
	}
}

// notePacked records the roles in the packed subcharts of a chart, unless the project has the same chart as a folder.
func (s *Search) notePacked(dir string, folders []string) {
	for _, file := range s.untaken {
		if path.Ext(file) != ".tgz" || path.Dir(file) != path.Join(dir, "charts") || s.options.Excluded(file) || project.AnySide.Holds(file) {
			continue
		}
		packed, err := chart.Load(s.Project, file)
		if err != nil || slices.ContainsFunc(folders, func(folder string) bool { return path.Base(folder) == packed.Name() }) {
			// Helm installs nothing of a chart whose subchart does not load.
			continue
		}
		var text []byte
		for template := range packed.Templates() {
			if bytes.Contains(template, []byte("verbs")) && !isCRD(template) {
				text = append(append(text, template...), '\n')
			}
		}
		if text != nil {
			s.Unread = append(s.Unread, Unread{Position: model.Position{File: file}, Cause: "the chart is packed", Text: text})
		}
	}
}

var patchesRules = regexp.MustCompile(`\bpath["']?\s*:[\s"']*/rules\b`)

// noteUnappliedPatches records the changes to rules in the kustomizations that are part of no complete build:
// their base is remote, they do not build, or nothing includes them.
func (s *Search) noteUnappliedPatches(graph overlays) {
	applied := map[string]bool{}
	for _, built := range s.Installs {
		if _, isOverlay := graph[built.Name]; isOverlay && !built.unpatched {
			for _, dir := range graph.reached(built.Name) {
				applied[dir] = true
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(graph)) {
		if applied[dir] || project.AnySide.Holds(dir) {
			continue
		}
		for _, file := range append([]string{kustomize.File(s.Project, dir)}, graph[dir].Patches...) {
			data, _ := s.Project.ReadFile(file) // A patch that is missing changes nothing.
			line := lineWith(data, "/rules", patchesRules)
			if line == 0 && bytes.Contains(data, []byte("verbs")) {
				line = lineWith(data, "kind", rolesKind)
			}
			if line > 0 {
				cause := "the patch is part of no kustomization that could be built"
				s.Unread = append(s.Unread, Unread{Position: model.Position{File: file, Line: line}, Cause: cause, Text: data})
			}
		}
	}
}

// secondExtension matches a template of a manifest in a language that has no reader, such as role.yaml.erb.
var secondExtension = regexp.MustCompile(`\.(ya?ml|json)\.\w+$`)

// noteOtherLanguages records the roles in the files that no reader understands.
func (s *Search) noteOtherLanguages(files []string) {
	read := map[string]bool{}
	for _, file := range s.files {
		read[file.name] = len(file.Roles) > 0
	}
	for _, found := range s.Installs {
		for _, role := range found.Roles {
			read[role.Position.File] = true
		}
	}
	for _, file := range files {
		if read[file] || isManifest(file) || project.AnySide.Holds(file) || !s.isShipped(file) {
			continue
		}
		language := unread.Language(s.Project, file)
		if language == "" && secondExtension.MatchString(file) {
			language = path.Ext(file)
		} else if language == "" {
			continue
		}
		data, _ := s.Project.ReadFile(file) // Package unread reports one that is too large.
		if line := lineOfRole(data); line > 0 {
			cause := "ownerrbac does not read roles in " + language + " files"
			s.Unread = append(s.Unread, Unread{Position: model.Position{File: file, Line: line}, Cause: cause, Text: data})
		}
	}
}

// lineOfRole returns the line at which a program in any language makes a role or spells out a rule, or 0.
func lineOfRole(text []byte) int {
	if !bytes.Contains(text, []byte("Role")) && !bytes.Contains(text, []byte("role")) && !bytes.Contains(text, []byte("verbs")) {
		return 0
	}
	if line := lineWith(text, "ole", makesRole); line > 0 && rulesWord.Match(text) {
		return line
	}
	if bytes.Contains(text, []byte("erbs")) {
		return lineWith(text, "roups", groupsKey)
	}
	return 0
}
