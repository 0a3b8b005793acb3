package roleformat

import (
	"bytes"
	"go/scanner"
	"go/token"
	"path"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// embedded is a manifest in a raw string of a Go file, or in a script's here-document.
type embedded struct{ manifests }

func (embedded) Read(s *install.Search) {
	s.ReadFiles(func(file string) bool { return isGo(file) || path.Ext(file) == ".sh" }, parseEmbedded)
}

func parseEmbedded(file string, data []byte) (objects install.Objects, _ error) {
	add := func(line int, text []byte) {
		objects.Add(install.ParseTemplate(file, line, text, "the role is text inside a program"))
	}
	switch {
	case !bytes.Contains(data, []byte("\nkind: Role")) && !bytes.Contains(data, []byte("\nkind: ClusterRole")):
	case isGo(file):
		eachRawString(data, add)
	default:
		script.EachHereDocument(data, add)
	}
	return objects, nil
}

func eachRawString(source []byte, visit func(line int, text []byte)) {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	tokens.Init(file, source, nil, 0)
	for position, kind, text := tokens.Scan(); kind != token.EOF; position, kind, text = tokens.Scan() {
		if kind == token.STRING && text[0] == '`' {
			visit(file.Line(position), []byte(strings.Trim(text, "`")))
		}
	}
}
