package ownerscan

import (
	"cmp"
	"errors"
	"go/ast"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

var (
	// flagText finds the flag where it is given a value on its own line, which a CRD's schema does not do, or as a patch's path.
	flagText = regexp.MustCompile(`blockOwnerDeletion\\?["']?\s*:[ \t]*([^\s{]|\{\{|\r?\n\s*["']?(?i:true|yes|on|y)\b|$)|` + flagPathInText.String())
	// notSet is false or null in YAML 1.1, which is what Kubernetes' libraries read.
	notSet = regexp.MustCompile(`^(false|False|FALSE|n|N|no|No|NO|off|Off|OFF|null|Null|NULL|~|)$`)
)

// spelledReference is a reference that may block, in a text.
type spelledReference struct {
	apiVersion, kind string
	line             int
}

// examineTexts records the references that are written out as JSON or YAML, as patches often are.
func (s *scanner) examineTexts() {
	for at := range s.constants(kubeapi.BlockKey, flagText.MatchString) {
		whole := at
		for parent, _ := at.Frame.Parent(at.Node).(ast.Expr); isTextOperation(s.Callee(at.With(parent)), parent); parent, _ = at.Frame.Parent(parent).(ast.Expr) {
			whole = at.With(parent)
		}
		for _, written := range s.Eval(whole) {
			text := written.Text
			if !written.IsNone() && !flagText.MatchString(text) {
				text = at.Constant()
			}
			for _, spelled := range spelledReferences(text) {
				s.recordSpelled(whole, spelled, written.Trail)
			}
		}
	}
}

func isTextOperation(callee flow.Callee, node ast.Expr) bool {
	switch node.(type) {
	case *ast.BinaryExpr, *ast.ParenExpr:
		return true
	}
	return callee.Is("fmt", "Sprintf") || callee.Is("fmt", "Appendf")
}

// examineEmbedded records the references in the manifests that the program carries with it.
func (s *scanner) examineEmbedded(files []goload.Embedded) {
	for _, file := range files {
		for at := range s.Search([]*goload.Decl{file.Variable}, func(node ast.Expr) bool { return flow.IsNamed(node, file.Variable.Names[0]) }) {
			for _, spelled := range spelledReferences(file.Text) {
				s.recordSpelled(at, spelled, flow.StepAt(at, "embedded from", model.Position{File: file.Name, Line: spelled.line}.String()))
			}
		}
	}
}

func (s *scanner) recordSpelled(at flow.Expr, spelled spelledReference, trail *flow.Trail) {
	part := func(text string) flow.Set {
		return flow.Set{{Class: flow.Text, Text: cmp.Or(strings.ReplaceAll(text, kubeapi.UnknownText, flow.Hole), flow.Hole), Trail: trail}}
	}
	blocking := flow.Set{{Class: flow.Bool, Truth: true}}
	s.recordReference(&change{at: at}, reference{kinds: s.FromTexts(part(spelled.apiVersion), part(spelled.kind)), flags: blocking})
}

// spelledReferences parses a text. If it is only a part of a document, each flag in it that is not plainly off has an unknown owner.
func spelledReferences(text string) (found []spelledReference) {
	text = kubeapi.WithoutPlaceholders(text)
	// An item of a JSON list is often written with the comma that follows or precedes it.
	decoder := yaml.NewDecoder(strings.NewReader(strings.Trim(strings.ReplaceAll(text, "\t", "  "), ",")))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return found
		case err != nil:
			return unparsedReferences(text)
		}
		found = append(found, referencesIn(&document)...)
	}
}

func referencesIn(node *yaml.Node) (found []spelledReference) {
	if node.Kind == yaml.ScalarNode && node.Style != 0 && flagText.MatchString(node.Value) {
		found = spelledReferences(node.Value)
		for i := range found {
			found[i].line += node.Line
		}
	}
	var entry struct {
		APIVersion yaml.Node `yaml:"apiVersion"`
		Kind       yaml.Node `yaml:"kind"`
		Flag       yaml.Node `yaml:"blockOwnerDeletion"`
		// These are the fields of an operation of a JSON patch.
		Op, Path, Value yaml.Node
	}
	switch {
	case node.Kind != yaml.MappingNode:
	case node.Decode(&entry) != nil:
		// The branches of a template can give one key twice.
		if slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == kubeapi.BlockKey }) {
			found = append(found, spelledReference{line: node.Line})
		}
	case flagPath.MatchString(entry.Path.Value):
		if !slices.Contains(harmlessOperations, entry.Op.Value) && (entry.Value.IsZero() || !notSet.MatchString(entry.Value.Value)) {
			found = append(found, spelledReference{line: entry.Path.Line})
		}
	default:
		if flag := cmp.Or(entry.Flag.Alias, &entry.Flag); flag.Kind == yaml.ScalarNode && !notSet.MatchString(flag.Value) {
			found = append(found, spelledReference{cmp.Or(entry.APIVersion.Alias, &entry.APIVersion).Value, cmp.Or(entry.Kind.Alias, &entry.Kind).Value, entry.Flag.Line})
		}
	}
	for _, inner := range node.Content {
		found = append(found, referencesIn(inner)...)
	}
	return found
}

var unparsedFlag = regexp.MustCompile(`^[^#]*blockOwnerDeletion\\?["']?\s*:\s*([^\s,}\]]*)`)

func unparsedReferences(text string) (found []spelledReference) {
	for i, line := range strings.Split(text, "\n") {
		flag := unparsedFlag.FindStringSubmatch(line)
		mayBeSet := flag != nil && (flag[1] == "" || !notSet.MatchString(flag[1]) || strings.Count(line, kubeapi.BlockKey) > 1)
		if mayBeSet || flagPathInText.MatchString(line) {
			found = append(found, spelledReference{line: i + 1})
		}
	}
	return found
}
