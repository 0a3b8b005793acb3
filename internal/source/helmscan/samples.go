package helmscan

import (
	"bytes"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// sample is a resource of a watched kind that the project holds. Its spec is the chart's values.
type sample struct {
	position model.Position
	spec     chart.Values
}

func (s *scan) samplesOf(w watch) []sample {
	var samples []sample
	mayHoldSample := func(file string) bool {
		return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file)) && !strings.Contains(file, "templates/")
	}
	for file, data := range s.project.Contents(mayHoldSample) {
		holds := func(text string) bool { return bytes.Contains(data, []byte(text)) }
		// Each past release repeats the samples in its ClusterServiceVersion.
		if !holds(w.GroupVersion().String()) || !holds(w.Kind) || holds("ClusterServiceVersion") {
			continue
		}
		found, err := readSamples(file, data, w)
		if failure, ok := errors.AsType[*model.InputError](err); ok && path.Base(path.Dir(file)) == "samples" {
			s.reportUnreadable(failure, model.Warning, "the sample's values were not tried")
		}
		for _, next := range found {
			if !slices.ContainsFunc(samples, func(earlier sample) bool { return reflect.DeepEqual(earlier.spec, next.spec) }) {
				samples = append(samples, next)
			}
		}
	}
	return samples
}

func readSamples(file string, data []byte, w watch) ([]sample, error) {
	documents, err := yamldoc.Parse(file, data)
	var samples []sample
	for _, document := range documents {
		if document.GroupVersionKind() != w.GroupVersionKind {
			continue
		}
		found := sample{position: document.Position}
		if err := document.DecodeNode(yamldoc.Lookup(document.Node, "spec"), &found.spec); err != nil {
			return nil, err
		}
		samples = append(samples, found)
	}
	return samples, err
}
