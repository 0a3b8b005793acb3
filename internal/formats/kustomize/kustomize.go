// Package kustomize renders a kustomization with kustomize's own library, and
// tells which file each object came from. It uses no network and runs no plugin.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Result is a rendered kustomization.
type Result struct {
	// Objects are in the order that `kustomize build` prints. Position and Index
	// are those of the source document; a generated object has the kustomization's.
	Objects []yamldoc.Document
	// Patches are the files of the patches that were applied, innermost first.
	Patches []string
	// Unread lists what was left out because it is remote, outside the project
	// or a Helm chart: the objects may be incomplete.
	Unread []model.Step
}

// Focus narrows a build to the objects that a caller cares for. That is much
// faster, and it passes over files that a Makefile would have generated first.
type Focus struct {
	// Kind reports whether objects of a kind are wanted.
	Kind func(kind string) bool
	// Unpatched, unless nil, selects the kustomizations whose patches, replacements and transformers are left out.
	Unpatched func(dir string) bool
}

// File returns the kustomization file of a folder, or "" if it has none.
func File(p *project.Project, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); p.Exists(file) {
			return file
		}
	}
	return ""
}

// IsFile reports whether a file has the name of a kustomization.
func IsFile(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(file))
}

// Build renders the kustomization in a folder. Its errors are [model.InputError]s.
// If it has vars, kustomize itself warns of them on standard error: no option stops
// that, and unlike the other deprecated fields they have no equal to be restated as.
func Build(p *project.Project, dir string) (Result, error) {
	return newStage(p, nil).build(dir)
}

// BuildFocused is [Build] for some kinds only. It leaves vars out, and so prints nothing.
func BuildFocused(p *project.Project, dir string, focus Focus) (Result, error) {
	return newStage(p, &focus).build(dir)
}

func (s *stage) build(dir string) (Result, error) {
	if err := s.addFolder(dir); err != nil {
		return Result{}, err
	}
	root := model.Position{File: File(s.project, dir), Line: 1}
	rendered, err := s.run(dir)
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), s.project.Root+"/", "")
		return Result{}, &model.InputError{Position: root, Cause: errors.New(cause)}
	}
	result := Result{Patches: s.patches, Unread: s.unread}
	for _, object := range rendered.Resources() {
		result.Objects = append(result.Objects, s.document(object, root))
	}
	return result, nil
}

// running guards the schema that kustomize keeps in package variables.
var running sync.Mutex

func (s *stage) run(dir string) (rendered resmap.ResMap, err error) {
	running.Lock()
	defer running.Unlock()
	// kustomize panics on some malformed patches.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize failed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	if s.focus != nil {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(s, s.project.Abs(dir))
}

func (s *stage) document(object *resource.Resource, fallback model.Position) yamldoc.Document {
	annotations := object.GetAnnotations()
	source := s.sources[annotations[sourceAnnotation]]
	source.Position = cmp.Or(source.Position, fallback)
	delete(annotations, sourceAnnotation)
	_ = object.SetAnnotations(annotations) // It fails only for what is no mapping.
	moveTo(object.YNode(), source.Position)
	document := yamldoc.NewDocument(source.Position.File, object.YNode())
	document.Index = source.Index
	return document
}

// moveTo gives every node the document's place, as their own are in text that the user never sees.
func moveTo(node *yaml.Node, position model.Position) {
	node.Line, node.Column = position.Line, position.Column
	for _, child := range node.Content {
		moveTo(child, position)
	}
}
