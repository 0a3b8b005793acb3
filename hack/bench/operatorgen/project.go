// Package operatorgen writes Go operators of any size to measure on. The same
// shape always gives the same bytes.
package operatorgen

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/modfile"
)

const module = "example.com/operator"

//go:embed templates
var templateFiles embed.FS

// Shape is a kind of project.
type Shape func(*writer)

// Project is what was written.
type Project struct {
	// Lines counts the lines of Go.
	Lines int
	// Owners are the resources, sorted and as "group/plural", that own something
	// by a blocking reference. Other kinds of the project own nothing.
	Owners []string
}

// kind is a custom resource with its controller.
type kind struct {
	Group, Name string
	// Idiom says how it comes to own its objects. It is empty if it owns none.
	Idiom string
}

func (k kind) Lower() string  { return strings.ToLower(k.Name) }
func (k kind) Plural() string { return k.Lower() + "s" }
func (k kind) Domain() string { return k.Group + ".example.com" }

// access is how the project's roles differ from one that has just the rules it needs.
type access struct {
	// Incomplete leaves out the rules for finalizers.
	Incomplete     bool
	OtherRules     int
	OtherRoleFiles []string
}

// writer saves each file at once: the benchmark's own memory would count
// towards the peak of the processes that it starts.
type writer struct {
	dir       string
	templates *template.Template
	kinds     []kind
	access    access
	lines     int
	err       error
}

// Write puts a project into dir. It takes its requirements, controller-runtime
// among them, from the module in moduleDir, and so needs no download.
func Write(dir, moduleDir string, shape Shape) (Project, error) {
	functions := template.FuncMap{
		"module": func() string { return module },
		"count":  count,
		"above":  func(number int) int { return number + 1 },
		"below":  func(number int) int { return number - 1 },
	}
	w := &writer{dir: dir, templates: template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/*"))}
	w.copyRequirements(moduleDir)
	shape(w)
	w.writeProgram()
	project := Project{Lines: w.lines}
	for _, k := range w.kinds {
		if k.Idiom != "" {
			project.Owners = append(project.Owners, k.Domain()+"/"+k.Plural())
		}
	}
	slices.Sort(project.Owners)
	return project, w.err
}

func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (w *writer) copyRequirements(moduleDir string) {
	requirements, err := os.ReadFile(filepath.Join(moduleDir, "go.mod"))
	sums, sumsErr := os.ReadFile(filepath.Join(moduleDir, "go.sum"))
	w.err = errors.Join(err, sumsErr)
	w.save("go.mod", bytes.Replace(requirements, []byte(modfile.ModulePath(requirements)), []byte(module), 1))
	w.save("go.sum", sums)
}

// addKind writes a kind's types and CRD. Fields is the size of its spec.
func (w *writer) addKind(name, idiom string, fields int) kind {
	const kindsPerGroup = 8
	k := kind{Group: fmt.Sprint("group", len(w.kinds)/kindsPerGroup), Name: fmt.Sprint(name, len(w.kinds), "Set"), Idiom: idiom}
	api := "api/" + k.Group + "/v1/"
	if len(w.kinds)%kindsPerGroup == 0 {
		w.write(api+"groupversion_info.go", "group.go.tmpl", k)
	}
	w.kinds = append(w.kinds, k)
	sized := struct {
		kind
		Fields int
	}{k, fields}
	w.write(api+k.Lower()+"_types.go", "types.go.tmpl", sized)
	w.write(api+"zz_generated."+k.Lower()+".go", "deepcopy.go.tmpl", sized)
	w.write("config/crd/bases/"+k.Domain()+"_"+k.Plural()+".yaml", "crd.yaml.tmpl", sized)
	return k
}

func (w *writer) writeProgram() {
	program := struct {
		access
		Kinds  []kind
		Groups []string
	}{access: w.access, Kinds: w.kinds}
	for _, k := range w.kinds {
		program.Groups = append(program.Groups, k.Group)
	}
	program.Groups = slices.Compact(program.Groups)
	w.write("cmd/main.go", "main.go.tmpl", program)
	w.write("config/rbac/role.yaml", "role.yaml.tmpl", program)
	w.write("config/manager/manager.yaml", "manager.yaml.tmpl", program)
	for _, folder := range []string{"default", "crd", "rbac", "manager"} {
		w.write("config/"+folder+"/kustomization.yaml", folder+" kustomization", program)
	}
}

func (w *writer) write(name, templateName string, data any) {
	var text bytes.Buffer
	if w.err == nil {
		w.err = w.templates.ExecuteTemplate(&text, templateName, data)
	}
	if strings.HasSuffix(name, ".go") {
		w.lines += bytes.Count(text.Bytes(), []byte("\n"))
	}
	w.save(name, text.Bytes())
}

func (w *writer) save(name string, data []byte) {
	if file := filepath.Join(w.dir, name); w.err == nil {
		w.err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
	}
}
