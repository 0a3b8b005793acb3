package install

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// overlays is the graph of a project's kustomizations, by folder.
type overlays map[string]kustomize.References

// ReadKustomizations renders the overlays that someone would apply: those that no
// other includes, and those that the project's own commands build. It follows the readers of their files.
func (s *Search) ReadKustomizations() {
	graph, included := s.readOverlays(), map[string]bool{}
	for _, references := range graph {
		for _, resource := range references.Resources {
			included[resource] = true
		}
		s.markRendered(references.Patches...)
	}
	s.dropBases(graph)
	dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(graph)), func(dir string) bool { return dir == project.DefaultOverlay })
	for _, dir := range slices.Insert(dirs, 0, project.DefaultOverlay) {
		if graph[dir].Component || s.repeats(graph, dir) {
			continue
		}
		reached := s.reachedFrom(graph, dir)
		if len(reached.Roles)+len(reached.Bindings) > 0 &&
			(!included[dir] || len(reached.Workloads) > 0 && (dir == project.DefaultOverlay || s.options.Built(dir))) {
			s.addKustomization(s.newOverlay(graph, dir))
		}
	}
	s.noteUnappliedPatches(graph)
}

func (s *Search) readOverlays() overlays {
	graph := overlays{}
	for _, file := range s.Files(kustomize.IsFile) {
		// The files of a kustomization that cannot be read count as plain manifests.
		graph[path.Dir(file)], _ = kustomize.Read(s.Project, path.Dir(file))
	}
	return graph
}

// repeats reports whether an overlay only lists one that is rendered already, beside
// things that grant nothing, as the one for a bundle lists the default and some samples.
func (s *Search) repeats(graph overlays, dir string) bool {
	if !graph[dir].OnlyLists {
		return false
	}
	relevant := slices.DeleteFunc(slices.Clone(graph[dir].Resources), func(resource string) bool {
		return s.reachedFrom(graph, resource).isEmpty()
	})
	return len(relevant) == 1 &&
		slices.ContainsFunc(s.Installs, func(built *Install) bool { return built.Name == relevant[0] })
}

// reached lists an overlay with all the files and folders that it is made of.
func (graph overlays) reached(dir string) []string {
	names, seen := []string{dir}, map[string]bool{dir: true}
	for i := 0; i < len(names); i++ {
		for _, name := range graph[names[i]].Resources {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

// manifestsOf returns the files with objects among some names.
func (s *Search) manifestsOf(names ...string) (files []*manifest) {
	for _, name := range names {
		if at, found := slices.BinarySearchFunc(s.files, name, func(file *manifest, name string) int { return cmp.Compare(file.name, name) }); found {
			files = append(files, s.files[at])
		}
	}
	return files
}

// reachedFrom gathers the unrendered objects of an overlay and its bases.
func (s *Search) reachedFrom(graph overlays, dir string) Objects {
	return join(s.manifestsOf(graph.reached(dir)...))
}

func (s *Search) markRendered(names ...string) {
	for _, file := range s.manifestsOf(names...) {
		file.rendered = file.rendered || !file.isCSV()
	}
}

func (s *Search) addKustomization(o *overlay) {
	install := &Install{Name: o.dir}
	objects, result, err := o.build(s.Project)
	if failure, ok := errors.AsType[*model.InputError](err); ok && result.Objects == nil {
		note := "it does not build, so its patches were left out: " + failure.Cause.Error()
		install.Incomplete = &model.Step{Position: failure.Position, Note: note}
		o.focus.Unpatched, install.unpatched = s.newFailureTest(o), true
		objects, result, err = o.build(s.Project)
	}
	if err != nil {
		// Its files count as plain manifests, and a broken role among them is reported as such.
		return
	}
	if len(result.Unread) > 0 && install.Incomplete == nil {
		install.Incomplete = &model.Step{
			Position: result.Unread[0].Position,
			Note:     result.Unread[0].Note + " is not part of the project, and was not read",
		}
	}
	install.Objects, install.Patches = objects, result.Patches
	install.Render = func(p *project.Project) (Objects, error) {
		objects, _, err := o.build(p)
		return objects, err
	}
	sources := map[string]bool{}
	for _, object := range result.Objects {
		sources[object.Position.File] = true
	}
	objects.eachPosition(func(position *model.Position) { sources[position.File] = true })
	s.markRendered(slices.Collect(maps.Keys(sources))...)
	s.Add(install)
}

// newFailureTest returns a predicate for o and those of its bases that do not build by themselves.
func (s *Search) newFailureTest(o *overlay) func(dir string) bool {
	focus, fails := o.focus, map[string]bool{o.dir: true}
	return func(dir string) bool {
		if _, isKnown := fails[dir]; !isKnown {
			_, err := kustomize.BuildFocused(s.Project, dir, focus)
			fails[dir] = err != nil
		}
		return fails[dir]
	}
}
