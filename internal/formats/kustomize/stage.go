package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// sourceAnnotation follows an object through the build. kustomize keeps
// annotations with this prefix even when a patch replaces all others.
const sourceAnnotation = "internal.config.kubernetes.io/ownerrbac-source"

// stage is the project as kustomize gets to see it: kustomizations without
// their remote parts, and objects that are annotated with their source.
type stage struct {
	// FileSystem is empty. It stands behind the methods that a build never calls.
	filesys.FileSystem

	project *project.Project
	focus   *Focus
	files   map[string][]byte
	sources map[string]yamldoc.Document
	patches []string
	unread  []model.Step
}

func newStage(p *project.Project, focus *Focus) *stage {
	return &stage{FileSystem: filesys.MakeFsInMemory(), project: p, focus: focus, files: map[string][]byte{}, sources: map[string]yamldoc.Document{}}
}

func (s *stage) addFolder(dir string) error {
	file := File(s.project, dir)
	if _, staged := s.files[file]; staged {
		return nil
	}
	k, err := load(s.project, dir, s.focus == nil)
	if err != nil {
		return err
	}
	// Set early so that a cycle ends here, for kustomize to report.
	s.files[file] = nil
	s.dropUnreachable(dir, k)
	if err := cmp.Or(s.addResources(dir, &k.Resources), s.addResources(dir, &k.Components)); err != nil {
		return err
	}
	if s.focus != nil {
		s.narrow(dir, k)
	}
	// The folders of generators and transformers are kustomizations too.
	plugins := slices.DeleteFunc(slices.Concat(k.Generators, k.Transformers, k.Validators), func(name string) bool {
		return !s.isFolder(path.Join(dir, name))
	})
	if err := s.addResources(dir, &plugins); err != nil {
		return err
	}
	s.addPatches(dir, k)
	if k.MetaData == nil {
		// kustomize refuses a kustomization of which nothing is left.
		k.MetaData = &types.ObjectMeta{Name: "staged"}
	}
	s.files[file], err = json.Marshal(k)
	return err
}

func (s *stage) addResources(dir string, names *[]string) (err error) {
	if s.focus != nil {
		*names = slices.DeleteFunc(*names, func(name string) bool { return !s.Exists(s.project.Abs(path.Join(dir, name))) })
	}
	for _, name := range *names {
		switch target := path.Join(dir, name); {
		case err != nil:
		case s.isFolder(target):
			err = s.addFolder(target)
		case s.project.Exists(target):
			err = s.addObjects(target)
		default:
			err = &model.InputError{Position: s.mention(dir, name), Cause: fmt.Errorf("%s does not exist", target)}
		}
	}
	return err
}

// mention returns the line of a kustomization that holds a name.
func (s *stage) mention(dir, name string) model.Position {
	position := model.Position{File: File(s.project, dir), Line: 1}
	data, _ := s.project.ReadFile(position.File) // It has been read before.
	if before, _, found := bytes.Cut(data, []byte(name)); found {
		position.Line += bytes.Count(before, []byte("\n"))
	}
	return position
}

func (s *stage) addObjects(file string) error {
	data, err := s.project.ReadFile(file)
	if err != nil {
		return err
	}
	if s.focus != nil {
		data = Sieve(data, s.focus.Kind)
	}
	documents, err := yamldoc.Parse(file, data)
	if err != nil {
		return err
	}
	var staged bytes.Buffer
	for _, document := range documents {
		if s.focus != nil && !s.focus.Kind(document.Kind) {
			continue
		}
		text, err := s.annotate(document)
		if err != nil {
			return &model.InputError{Position: document.Position, Cause: err}
		}
		staged.WriteString("---\n" + text)
	}
	s.files[file] = staged.Bytes()
	return nil
}

func (s *stage) annotate(document yamldoc.Document) (string, error) {
	if document.Kind == "" {
		return "", errors.New("the document has no kind")
	}
	key := strconv.Itoa(len(s.sources))
	s.sources[key] = yamldoc.Document{Position: document.Position, Index: document.Index}
	object := kyaml.NewRNode(expand(document.Node))
	if err := object.PipeE(kyaml.SetAnnotation(sourceAnnotation, key)); err != nil {
		return "", err
	}
	return object.String()
}

// expand copies a node without its aliases, which may point into another item of a List.
func expand(node *yaml.Node) *yaml.Node {
	node = yamldoc.Resolve(node)
	clone := &yaml.Node{Kind: node.Kind, Style: node.Style &^ yaml.FlowStyle, Tag: node.Tag, Value: node.Value}
	for _, entry := range yamldoc.Entries(node) {
		clone.Content = append(clone.Content, expand(entry.Key), expand(entry.Value))
	}
	for _, item := range yamldoc.Items(node) {
		clone.Content = append(clone.Content, expand(item))
	}
	return clone
}

// addPatches records the patch files. It restates patchesJson6902, of which kustomize
// would warn, as transformers: like the field, they run after objects are renamed.
//
//nolint:staticcheck // Users still write the deprecated field.
func (s *stage) addPatches(dir string, k *types.Kustomization) {
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		if patch.Path != "" {
			s.patches = append(s.patches, path.Join(dir, patch.Path))
		}
	}
	var transformers []string
	for i, patch := range k.PatchesJson6902 {
		const config = `{"apiVersion": "builtin", "kind": "PatchJson6902Transformer", ` +
			`"metadata": {"name": "json-patch-%d"}, "target": %s, "path": %s, "jsonOp": %s}`
		target, _ := json.Marshal(patch.Target) // It holds only strings.
		transformers = append(transformers, fmt.Sprintf(config, i, target, yamldoc.Quote(patch.Path), yamldoc.Quote(patch.Patch)))
	}
	k.Transformers, k.PatchesJson6902 = append(transformers, k.Transformers...), nil
}

// dropUnreachable removes every reference that leads out of the project.
//
//nolint:staticcheck // Users still write the deprecated field.
func (s *stage) dropUnreachable(dir string, k *types.Kustomization) {
	unreachable := func(name string) bool {
		reachable := isLocal(dir, name) && !namesURL([]byte(name))
		if !reachable {
			s.unread = append(s.unread, model.Step{Position: s.mention(dir, name), Note: name})
		}
		return !reachable
	}
	for _, names := range []*[]string{&k.Resources, &k.Components, &k.Crds, &k.Configurations, &k.Generators, &k.Transformers, &k.Validators} {
		*names = slices.DeleteFunc(*names, unreachable)
	}
	for _, patches := range []*[]types.Patch{&k.Patches, &k.PatchesJson6902} {
		*patches = slices.DeleteFunc(*patches, func(patch types.Patch) bool { return unreachable(patch.Path) })
	}
	k.Replacements = slices.DeleteFunc(k.Replacements, func(field types.ReplacementField) bool { return unreachable(field.Path) })
	dropSources := func(sources *types.KvPairSources) {
		unreachableFile := func(source string) bool {
			_, file, keyed := strings.Cut(source, "=")
			return keyed && unreachable(file) || unreachable(source)
		}
		sources.FileSources = slices.DeleteFunc(sources.FileSources, unreachableFile)
		sources.EnvSources = slices.DeleteFunc(sources.EnvSources, unreachableFile)
	}
	for i := range k.ConfigMapGenerator {
		dropSources(&k.ConfigMapGenerator[i].KvPairSources)
	}
	for i := range k.SecretGenerator {
		dropSources(&k.SecretGenerator[i].KvPairSources)
	}
	if unreachable(k.OpenAPI["path"]) {
		k.OpenAPI = nil
	}
	for _, chart := range k.HelmCharts {
		s.unread = append(s.unread, model.Step{Position: s.mention(dir, "helmChart"), Note: "the chart " + chart.Name})
	}
	k.HelmCharts = nil
}
