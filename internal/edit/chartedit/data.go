package chartedit

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/longlist"
)

// dataPlaces returns the end of each list of rules in a file that is plain YAML or JSON.
func dataPlaces(file string, source *sourceFile) []*Place {
	documents, _ := yamldoc.Parse(file, longlist.Fold(source.data).Text) // What does not parse is searched as text.
	var places []*Place
	var visit func(document int, node *yaml.Node, path []string)
	visit = func(document int, node *yaml.Node, path []string) {
		items := yamldoc.Items(node)
		if slices.ContainsFunc(items, func(item *yaml.Node) bool { return yamldoc.Lookup(item, "verbs") != nil }) {
			source.rules += len(items)
			at := ruleedit.Target{Document: document, Path: slices.Clone(path), ControllerGen: source.generator, Extend: source.extend}
			places = append(places, listPlace(file, source, node, at))
			return
		}
		for i, item := range items {
			visit(document, item, append(path, strconv.Itoa(i)))
		}
		for _, entry := range yamldoc.Entries(node) {
			if entry.Value.Kind != yaml.AliasNode {
				visit(document, entry.Value, append(path, entry.Key.Value))
			}
		}
	}
	for _, document := range documents {
		visit(document.Index, document.Node, nil)
	}
	return places
}

func listPlace(file string, source *sourceFile, list *yaml.Node, at ruleedit.Target) *Place {
	place := &Place{
		Position: model.Position{File: file, Line: list.Line, Column: list.Column},
		file:     source, list: &at,
	}
	for _, rule := range yamldoc.Items(list) {
		for _, resource := range yamldoc.Items(rule, "resources") {
			place.beside = append(place.beside, yamldoc.Text(resource)+"\n"...)
		}
	}
	return place
}
