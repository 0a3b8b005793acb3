package helmscan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// watch is an entry of watches.yaml, as far as it bears on permissions.
type watch struct {
	schema.GroupVersionKind `json:",inline"`
	project.Reconciler
	WatchDependentResources *bool             `json:"watchDependentResources"`
	OverrideValues          map[string]string `json:"overrideValues"`

	position, chartPosition model.Position
	node                    *yamlv3.Node
	overrides               overrides
}

func (w watch) watchesDependents() bool {
	return w.WatchDependentResources == nil || *w.WatchDependentResources
}

// readAllWatches reads the project's watches files.
func (s *scan) readAllWatches() (all []watch, err error) {
	for _, file := range s.findWatches() {
		watches, err := s.readWatches(file)
		if err != nil {
			return nil, err
		}
		if len(watches) == 0 {
			s.report(codes.EmptyWatches.At(model.Position{File: file},
				"the file lists no watch, so no chart or role was read for it", "Add a watch, as `operator-sdk create api` does."))
		}
		all = append(all, watches...)
	}
	return all, nil
}

// readWatches refuses what helm-operator refuses. Like it, it reads the first
// document only, ignores unknown keys, and takes keys in any case.
func (s *scan) readWatches(file string) ([]watch, error) {
	data, err := s.project.ReadFile(file)
	if err != nil {
		return nil, err
	}
	decode := decodeHelm
	if project.AreAnsibleWatches(data) {
		data, decode = project.MaskEnvironment(data), decodeAnsible
	}
	roots, err := yamldoc.Roots(file, data)
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	document := yamldoc.Document{Position: model.Position{File: file}, Node: roots[0]}
	watches, err := decode(data)
	if err != nil {
		return nil, locateMismatch(document, err)
	}
	for i, node := range yamldoc.Items(roots[0])[:len(watches)] {
		w := &watches[i]
		w.node = node
		w.position = document.PositionOf(cmp.Or(yamldoc.Lookup(node, "kind"), node))
		w.chartPosition = document.PositionOf(cmp.Or(yamldoc.Lookup(node, "chart"), node))
		if err := w.complete(watches[:i], s.hybrid); err != nil {
			return nil, &model.InputError{Position: w.position, Cause: err}
		}
	}
	return watches, nil
}

func decodeHelm(data []byte) (watches []watch, err error) {
	err = yaml.Unmarshal(data, &watches)
	return watches, err
}

// decodeAnsible leaves out the fields whose type a variable may hide.
func decodeAnsible(data []byte) (watches []watch, err error) {
	var entries []struct {
		schema.GroupVersionKind `json:",inline"`
		project.Reconciler
	}
	err = yaml.Unmarshal(data, &entries)
	for _, entry := range entries {
		watches = append(watches, watch{GroupVersionKind: entry.GroupVersionKind, Reconciler: entry.Reconciler})
	}
	return watches, err
}

// locateMismatch gives a line to the error of helm-operator's decoder, which names only Go types.
func locateMismatch(document yamldoc.Document, err error) error {
	if len(yamldoc.Items(document.Node)) == 0 {
		return &model.InputError{Position: document.PositionOf(document.Node), Cause: errors.New(`not a list of watches: start each with "- "`)}
	}
	for _, node := range yamldoc.Items(document.Node) {
		for _, entry := range yamldoc.Entries(yamldoc.Lookup(node, "overrideValues")) {
			if len(yamldoc.Resolve(entry.Value).Content) > 0 {
				cause := fmt.Errorf("overrideValues: %s: want a string; spell a nested value's path with dots, as in image.tag", entry.Key.Value)
				return &model.InputError{Position: document.PositionOf(entry.Key), Cause: cause}
			}
		}
	}
	var shapes []struct {
		WatchDependentResources bool                       `json:"watchDependentResources"`
		OverrideValues          map[string]json.RawMessage `json:"overrideValues"`
	}
	return cmp.Or[error](document.Decode(&shapes), &model.InputError{Position: document.PositionOf(document.Node), Cause: err})
}

func (w *watch) complete(earlier []watch, hybrid bool) (err error) {
	switch {
	case w.Version == "":
		return errors.New("the watch has no version")
	case w.Kind == "":
		return errors.New("the watch has no kind")
	case w.Chart == "" && !w.IsAnsible():
		return errors.New("the watch has no chart, role or playbook")
	case slices.ContainsFunc(earlier, func(other watch) bool { return other.GroupVersionKind == w.GroupVersionKind }):
		return fmt.Errorf("%s %s is watched twice", w.GroupVersion(), w.Kind)
	}
	w.overrides, err = expandOverrides(w.OverrideValues, hybrid)
	return err
}
