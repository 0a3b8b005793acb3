package proggen

import (
	"errors"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/tools/txtar"
)

// The paths that the go.mod files of the operator and of its dependency must declare.
const (
	Module           = "example.com/generated"
	DependencyModule = "example.com/dependency"
)

// The directories of the two modules, below the one that [Write] is given.
const (
	OperatorDirectory   = "operator"
	DependencyDirectory = "dependency"
)

var (
	qualifier = regexp.MustCompile(`\b([a-z]\w*)\.[A-Z]`)
	standard  = strings.Fields(`cmp container/list context encoding/json errors flag fmt iter maps os reflect slices sort strconv
		strings sync sync/atomic unsafe`)
	importPaths = map[string]string{
		"apierrors":      "k8s.io/apimachinery/pkg/api/errors",
		"apiutil":        "sigs.k8s.io/controller-runtime/pkg/client/apiutil",
		"appsv1":         "k8s.io/api/apps/v1",
		"batchv1":        "k8s.io/api/batch/v1",
		"client":         "sigs.k8s.io/controller-runtime/pkg/client",
		"cobra":          "github.com/spf13/cobra",
		"controllerutil": "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil",
		"corev1":         "k8s.io/api/core/v1",
		"corev1apply":    "k8s.io/client-go/applyconfigurations/core/v1",
		"dependency":     DependencyModule,
		"dynamic":        "k8s.io/client-go/dynamic",
		"kubernetes":     "k8s.io/client-go/kubernetes",
		"manager":        "sigs.k8s.io/controller-runtime/pkg/manager",
		"rbacv1":         "k8s.io/api/rbac/v1",
		"rest":           "k8s.io/client-go/rest",
		"library":        Module + "/library",
		"log":            "sigs.k8s.io/controller-runtime/pkg/log",
		"meta":           "k8s.io/apimachinery/pkg/api/meta",
		"metav1":         "k8s.io/apimachinery/pkg/apis/meta/v1",
		"metav1apply":    "k8s.io/client-go/applyconfigurations/meta/v1",
		"ptr":            "k8s.io/utils/ptr",
		"retry":          "k8s.io/client-go/util/retry",
		"runtime":        "k8s.io/apimachinery/pkg/runtime",
		"schema":         "k8s.io/apimachinery/pkg/runtime/schema",
		"sets":           "k8s.io/apimachinery/pkg/util/sets",
		"trees":          Module + "/api/v1",
		"types":          "k8s.io/apimachinery/pkg/types",
		"unstructured":   "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured",
		"utilruntime":    "k8s.io/apimachinery/pkg/util/runtime",
		"yaml":           "sigs.k8s.io/yaml",
	}
)

// Files returns the program's own files.
func (p Program) Files() []txtar.File {
	const signature = "func %s(ctx context.Context, c client.Client) error {\n%s\n}\n"
	declarations := lines(fmt.Sprintf(signature, "Run"+p.Name, p.body), p.top)
	if p.second != "" {
		declarations = lines(declarations, fmt.Sprintf(signature, "RunSecond"+p.Name, p.second))
	}
	own := []txtar.File{goFile(OperatorDirectory+"/programs", p.Name, declarations)}
	if p.library != "" {
		own = append(own, goFile(OperatorDirectory+"/library", p.Name+"_library", p.library))
	}
	if p.dependency != "" {
		own = append(own, goFile(DependencyDirectory, p.Name+"_dependency", p.dependency))
	}
	for _, file := range txtar.Parse([]byte(p.embedded)).Files {
		own = append(own, txtar.File{Name: OperatorDirectory + "/programs/" + file.Name, Data: file.Data})
	}
	return own
}

// entryPoint is a function of a program that one command calls.
type entryPoint struct{ Program, Command, Function string }

func (p Program) listEntryPoints() (entryPoints []entryPoint) {
	for _, command := range p.Commands {
		entryPoints = append(entryPoints, entryPoint{p.Name, command, "Run" + p.Name})
	}
	if p.second != "" {
		entryPoints = append(entryPoints, entryPoint{p.Name, secondCommand, "RunSecond" + p.Name})
	}
	return entryPoints
}

func goFile(directory, name, declarations string) txtar.File {
	var imports []string
	for _, match := range qualifier.FindAllStringSubmatch(declarations, -1) {
		at := slices.IndexFunc(standard, func(path string) bool { return filepath.Base(path) == match[1] })
		if path, known := importPaths[match[1]]; known {
			imports = append(imports, fmt.Sprintf("%s %q", match[1], path))
		} else if at >= 0 {
			imports = append(imports, fmt.Sprintf("%q", standard[at]))
		}
	}
	if strings.Contains(declarations, "//go:embed") {
		imports = append(imports, `_ "embed"`)
	}
	// Formatting also drops the repeated imports.
	source := fmt.Sprintf("package %s\n\nimport (\n%s\n)\n\n%s", filepath.Base(directory), lines(imports...), declarations)
	formatted, err := format.Source([]byte(source))
	if err != nil {
		panic(fmt.Sprintf("a piece is not valid Go: %v\n%s", err, source))
	}
	return txtar.File{Name: directory + "/" + name + ".go", Data: formatted}
}

// Write puts programs into dir as one operator with two commands, and its dependency. It writes no go.mod.
// The command in test/record, which ownerrbac does not read, runs them too and prints each one's Truth.
func Write(dir string, programs []Program) error {
	var entryPoints []entryPoint
	for _, p := range programs {
		entryPoints = append(entryPoints, p.listEntryPoints()...)
	}
	var shared strings.Builder
	err := template.Must(template.ParseFS(files, "module.txtar")).Execute(&shared, struct {
		Module, Group, ForeignOwner string
		Kinds, Commands             []string
		Conditions                  int
		EntryPoints                 []entryPoint
	}{Module, treeGroup, foreignOwner, slices.Concat(trees, decoys), []string{firstCommand, secondCommand}, conditions, entryPoints})
	all := txtar.Parse([]byte(shared.String())).Files
	for _, p := range programs {
		all = append(all, p.Files()...)
	}
	for _, file := range all {
		name := filepath.Join(dir, file.Name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Data, 0o644))
	}
	return err
}
