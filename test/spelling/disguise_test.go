package spelling_test

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const misleading = ` /* err != nil; owner == nil; x.UID == ""; IsAlreadyExists(err); x.OwnerReferences = nil; Watch( */ `

// disguise returns Go source that means the same: local variables get other names, every token
// stands apart, and misleading comments are added. Each line stays, unless join is set; then
// a declaration with no marker in it is written on one line.
func disguise(t testing.TB, source string, join bool) string {
	t.Helper()
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", source, 0)
	testtool.Must(t, err)
	var out strings.Builder
	end := 0
	for _, decl := range syntax.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok {
			from, to := int(decl.Pos()-syntax.FileStart), int(decl.End()-syntax.FileStart)
			text := source[from:to]
			out.WriteString(source[end:from] + respell(text, localNames(function), join && !strings.Contains(text, "+ownerrbac")))
			end = to
		}
	}
	return out.String() + source[end:]
}

// localNames returns the offsets at which a function names its own variables. A name that is also a literal's key stays.
func localNames(function *ast.FuncDecl) map[int]bool {
	keys, offsets := map[string]bool{"_": true}, map[int]bool{}
	for node := range ast.Preorder(function) {
		if pair, ok := node.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); ok {
				keys[key.Name] = true
			}
		}
		if fields, ok := node.(*ast.StructType); ok {
			for _, field := range fields.Fields.List {
				for _, name := range field.Names {
					keys[name.Name] = true
				}
			}
		}
	}
	for node := range ast.Preorder(function) {
		if name, ok := node.(*ast.Ident); ok && !keys[name.Name] && name.Obj != nil && name.Obj.Kind == ast.Var &&
			function.Pos() <= name.Obj.Pos() && name.Obj.Pos() < function.End() {
			offsets[int(name.Pos()-function.Pos())] = true
		}
	}
	return offsets
}

func respell(text string, renamed map[int]bool, join bool) string {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	tokens.Init(file, []byte(text), nil, scanner.ScanComments)
	var out strings.Builder
	line := 1
	for pos, kind, spelled := tokens.Scan(); kind != token.EOF; pos, kind, spelled = tokens.Scan() {
		switch {
		case kind == token.COMMENT && join, spelled == "\n" && !join:
			continue
		case renamed[file.Offset(pos)]:
			spelled = "v" + strings.ToUpper(spelled) + "x"
		case kind == token.LBRACE:
			spelled = "{" + misleading
		case spelled == "" || kind == token.SEMICOLON:
			spelled = kind.String()
		}
		if !join {
			out.WriteString(strings.Repeat("\n", file.Line(pos)-line))
		}
		out.WriteString(spelled + " ")
		line = file.Line(pos) + strings.Count(spelled, "\n")
	}
	return out.String()
}
