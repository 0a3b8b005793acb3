package install

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// chartAround returns the folder of the innermost chart that holds a path, or "".
func chartAround(p *project.Project, name string) string {
	for dir := name; ; dir = path.Dir(dir) {
		if isChart(p, dir) && (dir != "." || project.Inside(name, "templates") || name == ".") {
			return dir
		}
		if dir == path.Dir(dir) {
			return ""
		}
	}
}

// isChart also takes a folder whose Chart.yaml is only written at release time.
func isChart(p *project.Project, dir string) bool {
	return p.Exists(path.Join(dir, "Chart.yaml")) ||
		p.Exists(path.Join(dir, "values.yaml")) && p.Exists(path.Join(dir, "templates"))
}

// ReadCharts makes installs of the charts, and takes their files. A subchart counts as a chart of its own.
func (s *Search) ReadCharts() {
	files := s.Files(isManifest)
	var dirs []string
	for _, file := range files {
		name, dir := path.Base(file), path.Dir(file)
		if (name == "Chart.yaml" || name == "values.yaml") && !slices.Contains(dirs, dir) && isChart(s.Project, dir) {
			dirs = append(dirs, dir)
		}
	}
	operands := s.operandCharts()
	for _, dir := range dirs {
		inside := func(operand string) bool { return strings.Contains("//"+dir+"/", "/"+operand+"/") }
		if !slices.ContainsFunc(operands, inside) {
			notOwn := func(file string) bool {
				return !project.Inside(file, dir) || project.Inside(file, path.Join(dir, "charts"))
			}
			s.addChart(dir, slices.DeleteFunc(slices.Clone(files), notOwn))
			s.notePacked(dir, dirs)
		}
	}
	s.untaken = slices.DeleteFunc(s.untaken, func(file string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			return project.Inside(file, dir) && (dir != "." || project.Inside(file, "templates"))
		})
	})
}

// operandCharts returns the path of each chart that a Helm operator installs, with a slash in front. Of one
// that lies elsewhere in the image than in the project, it returns the last two elements.
func (s *Search) operandCharts() []string {
	var charts []string
	for _, file := range s.untaken {
		if name := path.Base(file); name != "watches.yaml" && name != "watches.yml" {
			continue
		}
		data, _ := s.Project.ReadFile(file) // The scan of Helm operators reports a bad one.
		roots, _ := yamldoc.Roots(file, data)
		for _, root := range roots {
			for _, watch := range yamldoc.Items(root) {
				dir := path.Clean(yamldoc.Text(watch, "chart"))
				if beside := path.Join(path.Dir(file), strings.TrimPrefix(dir, "/opt/helm/")); dir != "." && isChart(s.Project, beside) {
					charts = append(charts, "/"+beside)
				} else if dir != "." {
					charts = append(charts, path.Join(path.Base(path.Dir(dir)), path.Base(dir)))
				}
			}
		}
	}
	return charts
}

// chartSource is the text of a chart, sorted by what it holds.
type chartSource struct {
	dir   string
	texts map[string][]byte
	// access are the files that hold roles, rules or bindings.
	access []string
	// templates are those that are rendered.
	templates []string
	// standIns supply a missing Chart.yaml, and empty the files that have no bearing on access:
	// CRDs above all are slow to render.
	standIns []model.Edit
	// loaded is the chart as it is in one state of the project, which each variant renders in turn.
	loaded   *chart.Chart
	loadedIn *project.Project
	parsed   map[chart.File]Objects
}

func (s *Search) readChart(dir string, files []string) *chartSource {
	source := &chartSource{dir: dir, texts: map[string][]byte{}, parsed: map[chart.File]Objects{}}
	if file := path.Join(dir, "Chart.yaml"); !s.Project.Exists(file) {
		name := path.Base(dir)
		if dir == "." {
			// A checkout's folder may have any name.
			name = "chart"
		}
		metadata := "apiVersion: v2\nversion: 0.0.0\nname: " + yamldoc.Quote(name) + "\n"
		source.standIns = append(source.standIns, model.Edit{Path: file, After: []byte(metadata)})
	}
	for _, file := range files {
		data, err := s.Project.ReadFile(file)
		isAccess := holdsAccess(file, data)
		switch {
		case err != nil:
			s.noteFailure(file, err)
		case path.Base(file) == "values.yaml" && !bytes.Contains(data, []byte("verbs")):
		case path.Base(file) == "values.yaml":
			// A library may make a role of it.
			source.access = append(source.access, file)
		case !isAccess && isIdle(dir, file, data):
			source.standIns = append(source.standIns, model.Edit{Path: file, After: []byte{}})
		case isAccess:
			source.access = append(source.access, file)
			fallthrough
		default:
			if project.Inside(file, path.Join(dir, "templates")) {
				source.templates = append(source.templates, file)
			}
		}
		source.texts[file] = data
	}
	return source
}

var rbacVersion = regexp.MustCompile(`^apiVersion:.*\brbac\b`)

func holdsAccess(file string, text []byte) bool {
	return hasLine(text, "kind", roleKind) ||
		(bytes.Contains(text, []byte("RoleBinding")) || hasLine(text, "apiVersion", rbacVersion)) && !isCRD(text) ||
		path.Ext(file) == ".tpl" && bytes.Contains(text, []byte("verbs"))
}

// isIdle reports whether a file can neither render an object of an install nor help another to.
func isIdle(dir, file string, text []byte) bool {
	if !project.Inside(file, path.Join(dir, "templates")) || bytes.Contains(text, []byte("define ")) {
		return isCRD(text) && !project.Inside(file, path.Join(dir, "templates"))
	}
	kinds := kindLine.FindAll(text, -1)
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, func(line []byte) bool {
		return bytes.Contains(line, []byte("{{")) || bytes.Contains(line, []byte("List")) ||
			isRead(string(bytes.Trim(line[bytes.IndexByte(line, ':')+1:], " \r\"'")))
	})
}

func isCRD(text []byte) bool { return bytes.Contains(text, []byte("kind: CustomResourceDefinition")) }

func (s *Search) addChart(dir string, files []string) {
	source := s.readChart(dir, files)
	if len(source.access) == 0 {
		return
	}
	variants, unread, err := source.renderVariants(s.Project, s.options.AllPermissions)
	s.Unread = append(s.Unread, unread...)
	if err != nil {
		variants = s.readUnrendered(source, files, err)
	}
	for _, found := range variants {
		found.Variants = variants
		found.Contains = func(name string) bool { return chartAround(s.Project, name) == dir }
		s.Add(found)
	}
}

// readUnrendered reads the templates of a chart that Helm cannot render as bare text.
func (s *Search) readUnrendered(source *chartSource, files []string, cause error) []*Install {
	failure := asInputError(cause, source.dir)
	var objects Objects
	for _, file := range files {
		if project.Inside(file, path.Join(source.dir, "templates")) {
			objects.Add(ParseTemplate(file, 1, source.texts[file], inTemplate))
		}
	}
	if !slices.ContainsFunc(objects.Roles, func(role *Role) bool { return len(role.Rules) > 0 }) {
		text := bytes.Join(slices.Collect(maps.Values(source.texts)), []byte("\n"))
		s.Broken = append(s.Broken, Broken{Err: failure, Text: text, Chart: true})
		return nil
	}
	for _, file := range source.access {
		inFile := slices.DeleteFunc(slices.Clone(objects.Roles), func(role *Role) bool { return role.Position.File != file })
		if project.Inside(file, path.Join(source.dir, "templates")) {
			s.noteDeclared(file, source.texts[file], Objects{Roles: inFile})
		}
	}
	note := "it does not render, so its templates were read as text: " + failure.Cause.Error()
	return []*Install{{Name: source.dir, Objects: objects, Incomplete: &model.Step{Position: failure.Position, Note: note}}}
}
