package kustomize

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// narrow removes from a kustomization what cannot change the objects in focus.
//
//nolint:staticcheck // Users still write the deprecated fields.
func (s *stage) narrow(dir string, k *types.Kustomization) {
	k.Vars, k.Crds, k.OpenAPI, k.Replicas, k.SortOptions = nil, nil, nil, nil, nil
	k.ConfigMapGenerator, k.SecretGenerator, k.Generators, k.Validators = nil, nil, nil, nil
	if s.focus.Unpatched != nil && s.focus.Unpatched(dir) {
		k.Patches, k.PatchesJson6902, k.Replacements, k.Transformers, k.Configurations = nil, nil, nil, nil, nil
		return
	}
	k.Patches, k.PatchesJson6902 = s.narrowPatches(dir, k.Patches), s.narrowPatches(dir, k.PatchesJson6902)
	k.Replacements = slices.DeleteFunc(k.Replacements, func(field types.ReplacementField) bool { return !s.hasSources(dir, field) })
}

// hasSources reports whether the objects that some replacements copy from are in focus.
func (s *stage) hasSources(dir string, field types.ReplacementField) bool {
	sources := []string{""}
	if field.Source != nil {
		sources[0] = field.Source.Kind
	}
	if field.Path != "" {
		// kustomize reports a file that cannot be read.
		data, _ := s.project.ReadFile(path.Join(dir, field.Path))
		roots, _ := yamldoc.Roots(field.Path, data)
		for _, root := range roots {
			for _, replacement := range append(yamldoc.Items(root), root) {
				sources = append(sources, yamldoc.Text(replacement, "source", "kind"))
			}
		}
	}
	return !slices.ContainsFunc(sources, func(kind string) bool { return kind != "" && !s.focus.Kind(kind) })
}

func (s *stage) narrowPatches(dir string, patches []types.Patch) []types.Patch {
	var kept []types.Patch
	for _, patch := range patches {
		text := []byte(patch.Patch)
		if patch.Path != "" {
			var err error
			if text, err = s.project.ReadFile(path.Join(dir, patch.Path)); err != nil {
				continue
			}
		}
		if s.isPatchInFocus(patch, text) {
			kept = append(kept, patch)
		}
	}
	return kept
}

// isPatchInFocus reports whether patch, whose content is text, may change an object in focus.
func (s *stage) isPatchInFocus(patch types.Patch, text []byte) bool {
	kinds := topKinds(text)
	if patch.Target != nil {
		kinds = []string{patch.Target.Kind}
	}
	// A target's kind is a regular expression, and may be left out.
	return len(kinds) == 0 || kinds[0] == "" || regexp.QuoteMeta(kinds[0]) != kinds[0] || slices.ContainsFunc(kinds, s.focus.Kind)
}

// Sieve blanks the documents of unwanted kinds, without parsing them: a CRD can
// be a thousand times the size of a role. The rest keeps its lines.
func Sieve(data []byte, wanted func(kind string) bool) []byte {
	var kept []byte
	for line, document := range yamldoc.Split(data) {
		if kinds := topKinds(document); len(kinds) == 1 && !wanted(kinds[0]) && !strings.HasSuffix(kinds[0], "List") {
			// An empty object stands in, so that later documents keep their index.
			document = append([]byte(" {}"), bytes.Repeat([]byte("\n"), bytes.Count(document, []byte("\n")))...)
		}
		if line > 1 || bytes.HasPrefix(data, []byte("---")) {
			kept = append(kept, "---"...)
		}
		kept = append(kept, document...)
	}
	return kept
}

// topKinds lists the values of the "kind" keys that start a line.
func topKinds(text []byte) []string {
	var kinds []string
	for line := range bytes.Lines(text) {
		if value, ok := bytes.CutPrefix(line, []byte("kind:")); ok {
			value, _, _ = bytes.Cut(value, []byte(" #"))
			if kind := string(bytes.Trim(value, " \t\r\n\"'")); kind != "" {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}
