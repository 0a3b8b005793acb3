// Package chartedit finds the places in a chart's source at which a rule can be
// added, and learns by rendering which roles each of them reaches.
package chartedit

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Place is a spot in a template, a values file or a data file.
type Place struct {
	Position model.Position
	// Reaches holds the roles that a rule written here ends up in.
	Reaches map[*install.Role]bool

	// depth counts the conditions and loops around the place.
	depth int
	// beside is the text of the rules next to the place; it is empty right after "rules:".
	beside []byte
	file   *sourceFile
	// list is set for a place in plain YAML. In a template, rules go in at offset, with indent spaces before their dashes.
	list           *ruleedit.Target
	offset, indent int
}

type sourceFile struct {
	data []byte
	// rules counts the rules that the file spells out.
	rules int
	// generator keeps the form of a file that controller-gen wrote.
	generator *controllergen.Project
	// resources are those that rules will be added for.
	resources []string
	extend    bool
}

// Wanted is what places are looked for.
type Wanted struct {
	// Roles are to gain rules about Resources.
	Roles     []*install.Role
	Resources []string
	// Extend is that of [ruleedit.Target]. It holds for plain YAML, and not in a template.
	Extend bool
}

// Find returns the places of a chart that reach a role in one of its renderings.
func Find(p *project.Project, renderings []*install.Install, generator *controllergen.Project, wanted Wanted) ([]*Place, error) {
	dir := renderings[0].Name
	files, err := project.New(p.Abs(dir), nil).Files()
	if err != nil {
		return nil, err
	}
	var all []*Place
	var byFile [][]*Place
	for _, name := range files {
		file := path.Join(dir, name)
		if data, err := p.ReadFile(file); err == nil && !project.Inside(name, "crds") {
			source := &sourceFile{data: data, generator: generator, resources: wanted.Resources, extend: wanted.Extend}
			places := placesIn(file, source, project.Inside(name, "templates"))
			if places = withoutOtherRoles(places, renderings, wanted.Roles); len(places) > 0 {
				all, byFile = append(all, places...), append(byFile, places)
			}
		}
	}
	if !trace(p, all, renderings) {
		// A list that only looks like rules can break the rendering for all.
		for _, places := range byFile {
			trace(p, places, renderings)
		}
	}
	return slices.DeleteFunc(all, func(place *Place) bool { return len(place.Reaches) == 0 }), nil
}

func placesIn(file string, source *sourceFile, isTemplate bool) []*Place {
	data := source.data
	if !bytes.Contains(data, []byte("rules")) && !bytes.Contains(data, []byte("verbs")) {
		return nil
	}
	var places []*Place
	switch ext := path.Ext(file); {
	case ext == ".md" || !isTemplate && bytes.Contains(data, []byte("kind: CustomResourceDefinition")):
		return nil
	case !isTemplate || !bytes.Contains(data, []byte("{{")):
		places = dataPlaces(file, source)
	}
	if len(places) == 0 {
		places = textPlaces(file, source)
	}
	return places
}

// withoutOtherRoles drops, of the places in one file, those in a document that declares none but other roles.
func withoutOtherRoles(places []*Place, renderings []*install.Install, wanted []*install.Role) []*Place {
	if len(places) == 0 {
		return nil
	}
	var starts []int
	isWanted, isOther := map[int]bool{}, map[int]bool{}
	for first, document := range yamldoc.Split(places[0].file.data) {
		// Any role may include what is defined here.
		starts = append(starts, first)
		isWanted[len(starts)] = bytes.Contains(document, []byte("define"))
	}
	documentOf := func(line int) int { return sort.SearchInts(starts, line+1) }
	mark := func(marks map[int]bool, roles []*install.Role) {
		for _, role := range roles {
			if role.Position.File == places[0].Position.File {
				marks[documentOf(role.Position.Line)] = true
			}
		}
	}
	mark(isWanted, wanted)
	for _, rendering := range renderings {
		// The first line also stands for an unknown one.
		mark(isOther, slices.DeleteFunc(slices.Clone(rendering.Roles), func(role *install.Role) bool { return role.Position.Line == 1 }))
	}
	return slices.DeleteFunc(places, func(place *Place) bool {
		// A place in a template is before its line, which may be the next document's first.
		document := documentOf(place.Position.Line - 1)
		return isOther[document] && !isWanted[document]
	})
}

const tracerPrefix = "tracer-"

// trace writes a rule of its own at every place, and sees where each comes out.
// It reports whether the chart still rendered.
func trace(p *project.Project, places []*Place, renderings []*install.Install) bool {
	tracers := map[*Place][]rbacv1.PolicyRule{}
	for i, place := range places {
		place.Reaches = map[*install.Role]bool{}
		name := []string{tracerPrefix + strconv.Itoa(i)}
		tracers[place] = []rbacv1.PolicyRule{{APIGroups: name, Resources: name, Verbs: []string{"update"}}}
	}
	edits, err := Edits(tracers)
	if err != nil {
		return false
	}
	p = p.With(edits...)
	for _, rendering := range renderings {
		traced, err := rendering.Render(p)
		if err != nil || len(traced.Roles) != len(rendering.Roles) {
			return false
		}
		for i, role := range traced.Roles {
			for _, rule := range role.Rules {
				number, isTracer := strings.CutPrefix(strings.Join(rule.APIGroups, ","), tracerPrefix)
				if at, err := strconv.Atoi(number); isTracer && err == nil && at < len(places) {
					places[at].Reaches[rendering.Roles[i]] = true
				}
			}
		}
	}
	return true
}

// Edits adds rules at places that one call of [Find] returned.
func Edits(additions map[*Place][]rbacv1.PolicyRule) ([]model.Edit, error) {
	var edits []model.Edit
	places := slices.SortedFunc(maps.Keys(additions), func(a, b *Place) int { return a.Position.Compare(b.Position) })
	for len(places) > 0 {
		file, data := places[0].Position.File, places[0].file.data
		// A file has places of one sort. A list is found by its path, which no addition moves.
		var inserted []byte
		edited, done := data, 0
		for ; len(places) > 0 && places[0].Position.File == file; places = places[1:] {
			var err error
			if place := places[0]; place.list == nil {
				lines := write(additions[place], place.indent, place.beside)
				inserted, done = append(append(inserted, data[done:place.offset]...), fitted(data, place.offset, lines)...), place.offset
			} else if edited, err = ruleedit.Add(file, edited, *place.list, additions[place]); err != nil {
				return nil, err
			}
		}
		edits = append(edits, model.Edit{Path: file, Before: data, After: append(inserted, edited[done:]...)})
	}
	return edits, nil
}

// Compare orders places from the worst to the best for a rule about a resource: the
// best is in the file that has its other rules, under the fewest conditions, and next to them.
func Compare(a, b *Place, resource string) int {
	mentions := func(text []byte) int { return min(1, bytes.Count(text, []byte(resource))) }
	return cmp.Or(
		cmp.Compare(min(a.file.rules, mentions(a.file.data)), min(b.file.rules, mentions(b.file.data))),
		cmp.Compare(a.file.rules, b.file.rules),
		cmp.Compare(b.depth, a.depth),
		cmp.Compare(mentions(a.beside), mentions(b.beside)),
		a.Position.Compare(b.Position),
	)
}
