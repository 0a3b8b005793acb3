package docs_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

var commandNames = map[model.Commands]string{
	model.Fix: "`ownerrbac`", model.Check: "`check`", model.Verify: "`verify`", model.Preflight: "`preflight`",
	model.Explain: "`explain`", model.Rules: "`rules`", model.Plugin: "the plugin",
}

func names(commands model.Commands) string {
	var listed []string
	for _, command := range slices.Sorted(maps.Keys(commandNames)) {
		if commands.Has(command) {
			listed = append(listed, commandNames[command])
		}
	}
	return strings.Join(listed, ", ")
}

func TestFindingsPageIsCurrent(t *testing.T) {
	const name = "docs/findings.md"
	var page strings.Builder
	layout := template.New("").Funcs(template.FuncMap{"names": names})
	testtool.Must(t, template.Must(layout.Parse(read(t, "test/docs/findings.md.tmpl"))).Execute(&page, codes.All()))
	if *update {
		testtool.Must(t, os.WriteFile(filepath.Join(testtool.Root(), name), []byte(page.String()), 0o644))
	}
	if read(t, name) != page.String() {
		t.Errorf("%s differs from the registry: run go test ./test/docs -update", name)
	}
}

// quotedCode matches a code in a silence, and at the end of a finding's first line.
var quotedCode = regexp.MustCompile(`(?m)(?:\bcode(?:=|: )|(?:error|warning|note): .* \[)([a-z]+(?:-[a-z]+)+)`)

func TestExamplesQuoteRealCodes(t *testing.T) {
	for _, name := range matching(t, "*.md", "docs/*.md") {
		for _, found := range quotedCode.FindAllStringSubmatch(read(t, name), -1) {
			if _, ok := codes.Lookup(found[1]); !ok {
				t.Errorf("%s: there is no code %s", name, found[1])
			}
		}
	}
}

// The page is true only if the registry holds the codes that the source reports, and no others.
func TestSourceReportsTheRegisteredCodes(t *testing.T) {
	var declared []string
	used := map[string]bool{}
	inspectSource(t, func(file string, node ast.Node) {
		inRegistry := path.Dir(file) == "internal/model/codes"
		switch node := node.(type) {
		case *ast.ValueSpec:
			if inRegistry && node.Names[0].IsExported() && node.Type == nil {
				declared = append(declared, "codes."+node.Names[0].Name)
			}
		case *ast.SelectorExpr:
			used[types.ExprString(node)] = true
		case *ast.CompositeLit:
			if !inRegistry && len(node.Elts) > 0 && types.ExprString(node.Type) == "model.Code" {
				t.Errorf("%s makes a code of its own: declare it in internal/model/codes", file)
			}
		}
	})
	if len(declared) != len(codes.All()) {
		t.Errorf("package codes has %d variables and %d codes: wrap each in declare", len(declared), len(codes.All()))
	}
	for _, name := range declared {
		if !used[name] {
			t.Errorf("nothing reports %s", name)
		}
	}
}

// inspectSource visits every node of the module's Go files, but for tests and their data.
func inspectSource(t *testing.T, visit func(file string, node ast.Node)) {
	t.Helper()
	testtool.Must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			visit(name, node)
		}
		return err
	}))
}
