package markeredit

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// placesFor returns where a marker could go, best first: after one of the role's
// markers, or, with no line, in a block of its own below a file's imports.
func placesFor(need model.Need, evidence model.Evidence, role controllergen.Role) []model.Position {
	files, subject := filesOf(evidence), subjectOf(need)
	status := subject
	status.Resource += "/status"
	// Whoever writes a resource's status is its controller.
	controllers := map[string]bool{}
	for _, marker := range role.Markers {
		controllers[marker.Position.File] = controllers[marker.Position.File] || names(marker, status)
	}
	rank := func(marker controllergen.Marker) int {
		file := marker.Position.File
		return ranking(
			file == evidence.Site.File,
			slices.Contains(files, file),
			controllers[file],
			path.Dir(file) == path.Dir(evidence.Site.File),
			names(marker, subject),
		)
	}
	neighbours := slices.Clone(role.Markers)
	slices.SortStableFunc(neighbours, func(a, b controllergen.Marker) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(a.Position.File, b.Position.File), b.Position.Line-a.Position.Line)
	})
	var places []model.Position
	for _, marker := range neighbours {
		places = append(places, marker.Position)
	}
	for _, file := range files {
		if role.Run.Reads(path.Dir(file)) {
			places = append(places, model.Position{File: file})
		}
	}
	return places
}

// insertMarker returns the file with the marker at a place. It fails for a generated file.
func insertMarker(place model.Position, source []byte, marker string) (edited []byte, ok bool) {
	positions := token.NewFileSet()
	header, err := parser.ParseFile(positions, place.File, source, parser.ImportsOnly|parser.ParseComments)
	if err != nil || ast.IsGenerated(header) {
		return nil, false
	}
	lines := strings.Split(string(source), "\n")
	after, added := place.Line, []string{}
	if place.Line > 0 {
		neighbour := strings.TrimPrefix(lines[place.Line-1], "\ufeff")
		opening, _, _ := strings.Cut(neighbour, "+")
		if strings.TrimSpace(opening) != "//" {
			return nil, false
		}
		added = append(added, opening+marker)
	} else {
		after = positions.PositionFor(header.End(), false).Line
		added = append(added, "", "// "+marker)
		// Without an empty line below, the marker would be a doc comment.
		if after < len(lines)-1 && strings.TrimSpace(lines[after]) != "" {
			added = append(added, "")
		}
	}
	return insertLines(source, lines[:after], added), true
}

// bareVerbs matches the verbs of a marker that uses neither quotes nor braces, up to the end of the last verb.
var bareVerbs = regexp.MustCompile(`[:,]verbs=[a-z]+(;[a-z]+)*`)

// extendMarker returns the file with verbs appended to the marker at position. It fails for a generated file.
func extendMarker(position model.Position, source []byte, verbs []string) (edited []byte, ok bool) {
	lines := strings.Split(string(source), "\n")
	line := lines[position.Line-1]
	span := bareVerbs.FindStringIndex(line)
	header, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly|parser.ParseComments)
	if span == nil || err != nil || ast.IsGenerated(header) {
		return nil, false
	}
	lines[position.Line-1] = line[:span[1]] + ";" + strings.Join(verbs, ";") + line[span[1]:]
	return []byte(strings.Join(lines, "\n")), true
}

// insertLines adds lines before the end of the last of those above, so that a file's last line keeps its end.
func insertLines(source []byte, above, added []string) []byte {
	newline := "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		newline = "\r\n"
	}
	at := len(strings.TrimSuffix(strings.Join(above, "\n"), "\r"))
	return slices.Concat(source[:at], []byte(newline+strings.Join(added, newline)), source[at:])
}

// ranking lets each virtue outweigh all that follow it.
func ranking(virtues ...bool) (weight int) {
	for _, holds := range virtues {
		if weight *= 2; holds {
			weight++
		}
	}
	return weight
}
