package goload

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// outline is what the splitter must agree with go/parser on.
type outline struct {
	text, head, receiver, names string
}

func parsedOutline(source string) ([]outline, bool) {
	syntax, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	between := func(from, to token.Pos) string { return source[from-syntax.FileStart : to-syntax.FileStart] }
	var outlines []outline
	for _, decl := range syntax.Decls {
		next := outline{text: between(decl.Pos(), decl.End())}
		next.head = next.text
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			next.names, next.receiver = decl.Name.Name, receiverName(decl)
			if decl.Body != nil {
				next.head = between(decl.Pos(), decl.Body.Pos())
			}
		case *ast.GenDecl:
			if decl.Tok == token.IMPORT {
				continue
			}
			next.names = specNames(decl)
		}
		outlines = append(outlines, next)
	}
	return outlines, true
}

func receiverName(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return ""
	}
	for node := range ast.Preorder(decl.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func specNames(decl *ast.GenDecl) string {
	var names []string
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

func splitOutline(source string, withMentions bool) []outline {
	file := &File{Text: source}
	split(file, withMentions)
	var outlines []outline
	for _, decl := range file.Decls {
		outlines = append(outlines, outline{decl.Text(), decl.head(), decl.Receiver, strings.Join(decl.Names, " ")})
	}
	return outlines
}

func agreesWithParser(t *testing.T, source string) {
	t.Helper()
	want, valid := parsedOutline(source)
	if !valid {
		t.Fatal("the sample does not parse")
	}
	if got := splitOutline(source, false); !slices.Equal(got, splitOutline(source, true)) {
		t.Fatalf("passing over the bodies gives other declarations: %q", got)
	}
	got := splitOutline(source, true)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got %q\nwant %q", got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d declarations, want %d", len(got), len(want))
	}
}

var awkwardSources = []string{
	"package p\nfunc f() struct{ a int } { _ = `}` + \"\\\"}\" + string('}') /*/ } */ // }\n\t{ _ = 4 / 2 }\n\treturn struct{ a int }{}\n}\nfunc g() {}",
	"package p; var a, b int; func f() {}; type T struct{ x, y int }",
	"package p\nvar f =\n\tfunc() {}\nvar g = 1 +\n2\nfunc h() {}",
	"package p\nconst s = `\nfunc fake() {\n`\nconst r, q = '\\'', \"\\\"{\"\n/* func no() {\n*/ func yes() {} // }",
	"package p\nconst (\n\tA = iota\n\tB\n\tC, D = 1,\n\t\tA\n)\nvar ()\ntype (\n\tE[T any] struct{\n\t\tF int\n\t}\n\tG = int\n)",
	"package p\nfunc (t *T[K, V]) M() interface{ N() } { return nil }\nfunc (T) O() {}\nfunc external(x struct{}) int\nfunc(é*T)P(){}",
	"package p\nfunc /* why */ f() {}\nfunc (t /* a ) */ *T) /* b */ M() {}\nfunc (t *(T)) N() {}",
	"\ufeffpackage p\r\nimport (\r\n\t\"a\"\r\n)\r\nvar x = 1.\r\nvar y chan<- func()\r\nvar z = 1 /* \r\n */ var w int",
}

func TestSplitAwkwardSources(t *testing.T) {
	for _, source := range awkwardSources {
		t.Run("", func(t *testing.T) { agreesWithParser(t, source) })
	}
}

func TestSplitStandardLibrary(t *testing.T) {
	for _, dir := range []string{"net/http", "go/types", "slices", "reflect", "text/template/parse"} {
		names, err := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", dir, "*.go"))
		if err != nil || len(names) == 0 {
			t.Fatalf("no source of %s: %v", dir, err)
		}
		for _, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			agreesWithParser(t, string(data))
		}
	}
}

func TestSplitMentions(t *testing.T) {
	file := &File{Text: "package p\nfunc (r *T) M(xs ...X) { a.B().\n\tC(\"d.E\", 1.5) /* f.G */ }"}
	split(file, true)
	want := []mention{{"", "r"}, {"", "T"}, {"", "xs"}, {"", "X"}, {"", "a"}, {"a", "B"}, {".", "C"}}
	if got := file.Decls[0].mentions; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzSplit holds that any text, Go or not, is cut into ordered pieces of itself.
func FuzzSplit(f *testing.F) {
	for _, source := range awkwardSources {
		for _, withMentions := range []bool{true, false} {
			f.Add(source, withMentions)
			f.Add(source[:len(source)/2], withMentions)
		}
	}
	f.Fuzz(func(t *testing.T, source string, withMentions bool) {
		file := &File{Text: source}
		split(file, withMentions)
		end := 0
		for _, decl := range file.Decls {
			if decl.start < end || decl.end < decl.start || decl.end > len(source) || !strings.HasPrefix(decl.Text(), decl.head()) {
				t.Fatalf("a declaration spans %d to %d, after %d", decl.start, decl.end, end)
			}
			end = decl.end
		}
	})
}
