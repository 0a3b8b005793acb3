package callscan

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// manifest is a YAML or JSON document that the program carries as a constant or an embedded file.
type manifest struct {
	yamldoc.Document
	// isPartial is set if a template inserts whole lines into its file at run time.
	isPartial bool
}

// serializedData is what some strings, bytes or readers hold.
type serializedData struct {
	texts []string
	// objects are the values that were encoded into it.
	objects flow.Set
	// isComplete is set if it can hold nothing else.
	isComplete bool
}

// evalKinds is Analysis.KindOf, with the kinds of the manifests that the program carries in place of those that are decoded from them.
func (s *scanner) evalKinds(object flow.Identity) flow.Set {
	kinds := s.KindOf(object)
	known := kinds.Filter(func(kind flow.Identity) bool {
		return isAbsent(kind) || kubeapi.Resolved(kind) && kubeapi.GVKOf(kind).Kind != ""
	})
	if len(known) == len(kinds) {
		return kinds
	}
	manifests := slices.DeleteFunc(s.findManifests(object), func(m manifest) bool { return m.Kind == "" })
	if len(manifests) == 0 {
		return kinds
	}
	for _, m := range manifests {
		gvk := m.GroupVersionKind()
		gvk.Group, gvk.Kind = restoreHoles(gvk.Group), restoreHoles(gvk.Kind)
		known = append(known, flow.Single(s.KindValue(gvk, nil)).Via(object.At, "decoded from a manifest of a", gvk.Kind)...)
	}
	// A kind that is set after decoding is no kind of the manifests.
	origins := s.Origins(object)
	return append(known, kinds.Filter(func(kind flow.Identity) bool {
		return kind.Class == flow.Unknown && !hasPosition(origins, kind.At)
	})...)
}

func hasPosition(values flow.Set, at flow.Expr) bool {
	return slices.ContainsFunc(values, func(v flow.Value) bool { return v.At.Node == at.Node })
}

// restoreHoles turns the placeholders of a parsed manifest into holes.
func restoreHoles(text string) string {
	return strings.ReplaceAll(text, kubeapi.UnknownText, flow.Hole)
}

// findManifests returns the manifests from which an object is decoded, or nil if it may also come from elsewhere.
func (s *scanner) findManifests(object flow.Identity) (manifests []manifest) {
	for _, origin := range s.Origins(object) {
		if origin.Class != flow.Unknown || s.isClusterRead(origin.Identity) && origin.IsFilled() {
			continue
		}
		decoded := s.findDecodedManifests(origin.At)
		if decoded == nil {
			return nil
		}
		manifests = append(manifests, decoded...)
	}
	return manifests
}

// isClusterRead reports whether v is the unknown content of an object that was read from the cluster.
func (s *scanner) isClusterRead(v flow.Identity) bool {
	if v.Class != flow.Unknown {
		return false
	}
	_, isAccess := s.ClusterAccess(v.At)
	return isAccess || s.IsListerRead(v.At)
}

// findDecodedManifests returns the documents that a call of a decoder can be passed, or nil if they are not all known.
func (s *scanner) findDecodedManifests(call flow.Expr) []manifest {
	manifests, isCached := s.manifests[call]
	if name := s.Callee(call).Name; isCached || !strings.HasPrefix(name, "Unmarshal") && !strings.HasPrefix(name, "Decode") {
		return manifests
	}
	s.manifests[call] = nil
	if data := s.evalData(s.evalDataInput(call), 0); data.isComplete && len(data.objects) == 0 {
		s.manifests[call] = parseManifests(data.texts)
	}
	return s.manifests[call]
}

// A template replaces an action line by its output, unless the action is a control action, a comment or an assignment.
var (
	actionLine    = regexp.MustCompile(`(?m)^[ \t]*\{\{-?\s*(.*)\}\}[ \t]*\r?$`)
	controlAction = regexp.MustCompile(`^(?:(?:if|else|end|range|with|define)\b|/\*|\$\w+\s*:?=)`)
)

// parseManifests returns the documents of texts, or nil if one is not a mapping or a list.
func parseManifests(texts []string) (manifests []manifest) {
	for _, text := range texts {
		documents, err := yamldoc.Parse("", []byte(kubeapi.WithoutPlaceholders(text)))
		if err != nil {
			return nil
		}
		isPartial := slices.ContainsFunc(actionLine.FindAllStringSubmatch(text, -1), func(match []string) bool {
			return !controlAction.MatchString(match[1])
		})
		for _, document := range documents {
			if document.Node.Kind == yaml.ScalarNode {
				return nil
			}
			manifests = append(manifests, manifest{document, isPartial})
		}
	}
	return manifests
}

// evalDataInput returns the first string, bytes or reader that a call is passed, or else its receiver.
func (s *scanner) evalDataInput(call flow.Expr) flow.Set {
	if argument := findArgument(call, isDataType); argument.Node != nil {
		return s.Eval(argument)
	}
	if receiver := receiverOf(call); receiver.Node != nil {
		return s.Eval(receiver)
	}
	return flow.Lost(call, "")
}

func isDataType(t types.Type) bool {
	return hasMethod(t, "Read") || flow.IsBytes(t) || t.Underlying() == types.Typ[types.String] ||
		slices.ContainsFunc([]string{"io", "bufio", "bytes", "strings"}, func(path string) bool { return flow.InPackage(t, path) })
}

const maxConversions = 8

var (
	// converterPackages have functions that return their input in another form, or in parts.
	converterPackages = []string{
		"bytes", "strings", "bufio", "io", "encoding/json", "sigs.k8s.io/yaml", "k8s.io/apimachinery/pkg/util/yaml",
	}
	// rewritingPrefixes start the names of those among them that change the data, or add to it.
	rewritingPrefixes = []string{"Replace", "Map", "To", "Title", "Join", "Repeat", "MultiReader"}
	formatConverters  = []string{"ToJSON", "YAMLToJSON", "JSONToYAML"}
)

// evalData follows strings, bytes and readers back to constants, embedded files and encoded objects.
func (s *scanner) evalData(values flow.Set, depth int) serializedData {
	data := serializedData{isComplete: len(values) > 0 && depth < maxConversions}
	if !data.isComplete {
		return data
	}
	for _, v := range values.FlatMap(s.Origins).Merged() {
		part := s.evalDataOrigin(v, depth)
		data.texts, data.objects = append(data.texts, part.texts...), append(data.objects, part.objects...)
		data.isComplete = data.isComplete && part.isComplete
	}
	return data
}

func (s *scanner) evalDataOrigin(v flow.Value, depth int) serializedData {
	switch callee := s.Callee(v.At); {
	case v.Class == flow.Text:
		return serializedData{texts: []string{v.Text}, isComplete: true}
	case isAbsent(v.Identity):
		return serializedData{isComplete: true}
	case v.Class != flow.Unknown:
		return serializedData{}
	case callee.Package == "embed" && receiverOf(v.At).Node != nil:
		return s.readEmbeddedFiles(s.Eval(receiverOf(v.At)), s.Argument(v.At, 0))
	case callee.Is("io/fs", "ReadFile"):
		return s.readEmbeddedFiles(s.Argument(v.At, 0), s.Argument(v.At, 1))
	case callee.Name == "MarshalJSON" && callee.Platform && receiverOf(v.At).Node != nil:
		return serializedData{objects: s.Eval(receiverOf(v.At)), isComplete: true}
	case strings.HasPrefix(callee.Name, "Marshal") && !callee.Method && len(arguments(v.At)) > 0:
		return serializedData{objects: s.Argument(v.At, 0), isComplete: true}
	case !slices.Contains(converterPackages, callee.Package):
		return s.readEmbeddedFiles(flow.Set{v}, flow.Literally(flow.Hole))
	case strings.HasPrefix(callee.Name, "Replace") && !callee.Method:
		return s.evalReplacement(v.At, depth)
	case !slices.Contains(formatConverters, callee.Name) &&
		slices.ContainsFunc(rewritingPrefixes, func(prefix string) bool { return strings.HasPrefix(callee.Name, prefix) }):
		return serializedData{}
	}
	return s.evalData(s.evalDataInput(v.At), depth+1)
}

// evalReplacement returns the result of Replace or ReplaceAll of package strings or bytes.
func (s *scanner) evalReplacement(call flow.Expr, depth int) serializedData {
	input := s.evalData(s.Argument(call, 0), depth+1)
	patterns, isConstant := s.evalStrings(s.Argument(call, 1).FlatMap(s.Origins))
	if !isConstant || len(patterns) != 1 || len(input.objects) > 0 {
		return serializedData{}
	}
	count := -1
	if len(arguments(call)) > 3 {
		counts, _ := s.evalStrings(s.Argument(call, 3))
		var err error
		if count, err = strconv.Atoi(strings.Join(counts, ",")); err != nil {
			return serializedData{}
		}
	}
	output := serializedData{isComplete: input.isComplete}
	for _, replacement := range s.Argument(call, 2).FlatMap(s.Origins) {
		for _, text := range input.texts {
			output.texts = append(output.texts, strings.Replace(text, patterns[0], s.AsText(replacement.Identity).Text, count))
		}
	}
	return output
}

// readEmbeddedFiles returns the files that some variables embed under some names.
func (s *scanner) readEmbeddedFiles(variables, names flow.Set) serializedData {
	var texts []string
	for _, v := range variables.FlatMap(s.Origins) {
		if v.Class != flow.Unknown || v.Text != flow.EmbeddedFile {
			return serializedData{}
		}
		for _, file := range s.embedded() {
			if file.Variable == v.At.Frame.Decl() && slices.ContainsFunc(names, func(name flow.Value) bool {
				pattern := model.NamePattern(s.AsText(name.Identity).Text)
				return pattern.Matches(file.Name) || (model.AnySubstring + "/" + pattern).Matches(file.Name)
			}) {
				texts = append(texts, file.Text)
			}
		}
	}
	return serializedData{texts: texts, isComplete: texts != nil}
}
