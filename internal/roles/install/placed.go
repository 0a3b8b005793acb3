package install

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// placeKey is a key that each rendered object is given, with the line and file of its "kind:".
const placeKey = "ownerrbac-place"

var kindLine = regexp.MustCompile(`(?m)^["']?kind["']?:.*$`)

// withPlaces makes a template print where it declares each object. No line of the template moves.
func withPlaces(file string, template []byte) []byte {
	var marked []byte
	var actions []chart.Action
	if bytes.Contains(template, []byte("`")) {
		// A raw string may hold whole documents.
		actions = chart.Actions(template)
	}
	done, line := 0, 1
	for _, at := range kindLine.FindAllIndex(template, -1) {
		before := template[done:at[0]]
		done, line = at[0], line+bytes.Count(before, []byte("\n"))
		inAction := slices.ContainsFunc(actions, func(a chart.Action) bool { return a.Start < done && done < a.End })
		if marked = append(marked, before...); template[done] == 'k' && !inAction {
			marked = fmt.Appendf(marked, "{{%q}}", placeKey+": "+yamldoc.Quote(fmt.Sprint(line, " ", file))+"\n")
		}
	}
	return append(marked, template[done:]...)
}

// placeOf returns where a rendered document was declared, which may be in a named template. It is zero if that is not known.
func placeOf(document yamldoc.Document) (place model.Position) {
	line, file, _ := strings.Cut(yamldoc.Text(document.Node, placeKey), " ")
	place.File = file
	place.Line, _ = strconv.Atoi(line)
	return place
}

// readRendered reads the output of a template, with the template's lines in the place of its own.
func readRendered(file chart.File) (objects Objects, err error) {
	// Helm also splits where a trimming action has glued the next line to the separator.
	var text []byte
	for line, document := range yamldoc.Split([]byte(file.Text)) {
		if line > 1 || strings.HasPrefix(file.Text, "---") {
			text, document = append(text, "---\n"...), bytes.TrimLeft(document, " \t")
		}
		text = append(text, document...)
	}
	documents, err := parseDocuments(file.Path, text)
	for _, document := range documents {
		found, err := readAll([]yamldoc.Document{document}, "")
		if err != nil {
			return Objects{}, err
		}
		declared, position := placeOf(document), model.Position{File: file.Path, Line: 1}
		if declared.File == file.Path {
			position = declared
		}
		found.eachPosition(func(rendered *model.Position) { *rendered = position })
		for _, role := range found.Roles {
			role.declared = declared
		}
		objects.Add(found)
	}
	return objects, err
}

// declaration is a place where a template starts what may be a role.
type declaration struct {
	position model.Position
	// text is the document around it.
	text                []byte
	firstLine, lastLine int
}

// declaredRoles finds the roles in the text of a template.
func declaredRoles(file string, template []byte) (roles []declaration) {
	const printed = "\x00"
	lines := bytes.SplitAfter(template, []byte("\n"))
	for first, document := range yamldoc.Split(chart.Mask(template, func(chart.Action) string { return printed })) {
		for _, at := range kindLine.FindAllIndex(document, -1) {
			kind, line := document[at[0]:at[1]], first+bytes.Count(document[:at[0]], []byte("\n"))
			mayBeRole := roleKind.Match(kind) || bytes.Contains(kind, []byte(printed)) && !bytes.Contains(kind, []byte("Binding")) &&
				bytes.Contains(document, []byte("\nrules:"))
			if mayBeRole && bytes.HasPrefix(lines[line-1], []byte("kind")) {
				last := min(first+bytes.Count(bytes.TrimSuffix(document, []byte("\n")), []byte("\n")), len(lines))
				roles = append(roles, declaration{model.Position{File: file, Line: line}, bytes.Join(lines[first-1:last], nil), first, last})
			}
		}
	}
	return roles
}
