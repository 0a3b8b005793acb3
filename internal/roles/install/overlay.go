package install

import (
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/longlist"
)

// overlay is a kustomization that someone would apply.
type overlay struct {
	dir   string
	focus kustomize.Focus
	// bulk lists the files of its roles and bindings, if there is too much in them to hand to kustomize.
	bulk []resource
	// instructions is the text of its kustomizations and patches.
	instructions []byte
	crowded      bool
}

// lateRule matches a path to a rule that may be past [longlist.Kept].
var lateRule = regexp.MustCompile(`rules[/.]\d{4}`)

func (s *Search) newOverlay(graph overlays, dir string) *overlay {
	o := &overlay{dir: dir, focus: kustomize.Focus{Kind: isRendered}}
	objects := s.reachedFrom(graph, dir)
	o.crowded = len(objects.Roles)+len(objects.Bindings) > crowdSize
	if !o.crowded && !slices.ContainsFunc(objects.Roles, func(role *Role) bool { return len(role.Rules) > longlist.Kept }) {
		return o
	}
	listedBy := map[string]string{}
	for _, name := range graph.reached(dir) {
		if references, isOverlay := graph[name]; isOverlay {
			for _, resource := range references.Resources {
				listedBy[resource] += name + "\n"
			}
			for _, file := range append([]string{kustomize.File(s.Project, name)}, references.Patches...) {
				data, _ := s.Project.ReadFile(file) // The build passes over a missing patch.
				o.instructions = append(append(o.instructions, data...), '\n')
			}
		}
	}
	for _, file := range s.manifestsOf(graph.reached(dir)...) {
		if len(file.Roles)+len(file.Bindings) > 0 && !file.isCSV() && !lateRule.Match(o.instructions) {
			o.bulk = append(o.bulk, resource{name: file.name, listedBy: listedBy[file.name]})
		}
	}
	return o
}

func (o *overlay) build(p *project.Project) (Objects, kustomize.Result, error) {
	var edits []model.Edit
	bulk := slices.Clone(o.bulk)
	for i, file := range bulk {
		data, err := p.ReadFile(file.name)
		if err != nil {
			return Objects{}, kustomize.Result{}, err
		}
		bulk[i].data = longlist.Fold(data).Text
		edits = append(edits, model.Edit{Path: file.name, After: bulk[i].data})
	}
	if o.crowded {
		c := newCrowd(bulk, o.instructions)
		if built, result, err := o.buildAsIs(p.With(append(edits, c.edits...)...)); err == nil {
			if objects, ok := c.restore(built); ok {
				return objects, result, nil
			}
		}
	}
	return o.buildAsIs(p.With(edits...))
}

func (o *overlay) buildAsIs(p *project.Project) (Objects, kustomize.Result, error) {
	result, err := kustomize.BuildFocused(p, o.dir, o.focus)
	if err != nil {
		return Objects{}, result, err
	}
	objects, err := readAll(result.Objects, "")
	return objects, result, err
}

// isRendered leaves a ClusterServiceVersion out: it is an install of its own.
func isRendered(kind string) bool {
	return kind == "ServiceAccount" || kind != kindCSV && isRead(kind)
}
