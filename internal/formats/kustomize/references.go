package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// References is what one kustomization names, by paths from the project's root.
type References struct {
	// Component is set for a kustomization that only works as part of another.
	Component bool
	// OnlyLists is set for one that names resources and does nothing to them.
	OnlyLists bool
	// Resources are files and folders.
	Resources []string
	Patches   []string
}

// Read lists what the kustomization in a folder names, without rendering it.
func Read(p *project.Project, dir string) (References, error) {
	k, err := load(p, dir, false)
	if err != nil {
		return References{}, err
	}
	references := References{
		Component: k.Kind == types.ComponentKind,
		OnlyLists: reflect.DeepEqual(k, &types.Kustomization{TypeMeta: k.TypeMeta, Resources: k.Resources}),
	}
	for _, name := range slices.Concat(k.Resources, k.Components) {
		references.Resources = append(references.Resources, path.Join(dir, name))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users still write the deprecated fields.
		if patch.Path != "" {
			references.Patches = append(references.Patches, path.Join(dir, patch.Path))
		}
	}
	return references, nil
}

// load reads a kustomization, and restates the deprecated fields that have a
// plain equal, since kustomize would print a warning for each.
//
//nolint:staticcheck // Users still write the deprecated fields.
func load(p *project.Project, dir string, strict bool) (*types.Kustomization, error) {
	file := File(p, dir)
	if file == "" {
		return nil, &model.InputError{Position: model.Position{File: dir}, Cause: errors.New("the folder has no kustomization.yaml")}
	}
	data, err := p.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if _, err := yamldoc.Roots(file, data); err != nil {
		return nil, err
	}
	k := &types.Kustomization{}
	if strict {
		err = k.Unmarshal(data)
	} else {
		err = unmarshalOld(data, k)
	}
	if err != nil {
		return nil, &model.InputError{Position: model.Position{File: file, Line: 1}, Cause: err}
	}
	k.FixKustomization()
	var merges []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		if text := string(patch); strings.Contains(text, "\n") || strings.HasPrefix(text, "{") {
			merges = append(merges, types.Patch{Patch: text})
		} else {
			merges = append(merges, types.Patch{Path: text})
		}
	}
	k.Patches, k.PatchesStrategicMerge = append(merges, k.Patches...), nil
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.CommonLabels = nil
	return k, nil
}

// unmarshalOld also takes what kustomize took before v5: unknown keys, and patches that are bare file names.
//
//nolint:staticcheck // The bare names are strategic merge patches.
func unmarshalOld(data []byte, k *types.Kustomization) error {
	if yaml.Unmarshal(data, k) == nil {
		return nil
	}
	*k = types.Kustomization{}
	old := struct {
		*types.Kustomization
		Patches []types.PatchStrategicMerge `json:"patches"`
	}{Kustomization: k}
	err := yaml.Unmarshal(data, &old)
	k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, old.Patches...)
	return err
}

// remote matches whatever kustomize would download or clone.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@|github\.com[/:])`)

// isLocal reports whether a name in the kustomization of dir stays inside the project.
func isLocal(dir, name string) bool {
	return !remote.MatchString(name) && !path.IsAbs(name) && fs.ValidPath(path.Join(dir, name))
}
