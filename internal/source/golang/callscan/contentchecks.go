package callscan

import (
	"go/ast"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/secondary"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// compositeValue stands for a struct, a map or a list among the values of a field.
const compositeValue model.NamePattern = "{}"

// addContentChecks adds the checks of package secondary that the fields of objects require.
func (s *scanner) addContentChecks(objects []writtenObject) {
	var writes []secondary.Write
	var owners []writtenObject
	for _, object := range objects {
		for _, request := range object.requests {
			if secondary.ReadsContent(request) {
				getField := func(path string) secondary.Field { return s.readField(object, strings.Split(path, ".")) }
				writes, owners = append(writes, secondary.Write{Request: request, GetField: getField}), append(owners, object)
			}
		}
	}
	for i, written := range writes {
		one, trail := owners[i].site, owners[i].value.Trail
		for _, request := range secondary.DeriveFromContent(written, writes) {
			if request.Kind.Kind == "" && request.Resource == "" {
				one.addUnresolved(request, trail, "the server authorizes "+request.Reason+", whose kind is known only at run time")
			} else {
				one.addRequest(request, trail)
			}
		}
	}
}

// readField returns what a written object has at a path of JSON names.
func (s *scanner) readField(w writtenObject, path []string) (field secondary.Field) {
	if w.manifest != nil {
		return readManifestField(*w.manifest, path)
	}
	object, origins := flow.Set{w.value}, s.Origins(w.value.Identity)
	for _, v := range slices.Concat(s.evalFieldPath(object, path), s.evalNestedWrites(w.value, path)).FlatMap(s.Origins) {
		isOpaque := v.Class == flow.Unknown && hasPosition(origins, v.At)
		switch {
		case s.classifyUnknown(w, v.Identity) == noValue:
		case isAbsent(v.Identity):
			field.Values = append(field.Values, "")
		case v.IsObject():
			field.Values = append(field.Values, compositeValue)
		case !isOpaque:
			field.Values = append(field.Values, s.newObjectName(v.Identity).pattern)
		case s.classifyUnknown(w, v.Identity) == decodedValue:
			for _, m := range w.filterManifests(s.findDecodedManifests(v.At)) {
				decoded := readManifestField(m, path)
				field.Values, field.Unknown = append(field.Values, decoded.Values...), field.Unknown || decoded.Unknown
			}
		case s.classifyUnknown(w, v.Identity) != storedValue:
			// The server checks only the fields that a write changes, and so not a stored value.
			field.Unknown = true
		}
	}
	return field
}

func (s *scanner) evalFieldPath(values flow.Set, path []string) flow.Set {
	if slices.Equal(path, []string{"metadata", "name"}) {
		return s.Fields(values, "Name")
	}
	for _, name := range path {
		values = s.Fields(values, name)
	}
	return values
}

// evalNestedWrites returns what the SetNested functions store at a path of an unstructured object.
func (s *scanner) evalNestedWrites(object flow.Value, path []string) (values flow.Set) {
	if object.Type == nil || !flow.InPackage(object.Type, kubeapi.Unstructured) {
		return nil
	}
	handovers, _ := s.Handovers(flow.Set{object})
	for _, handover := range handovers {
		callee := s.Callee(handover.Call)
		if handover.Index != 0 || callee.Package != kubeapi.Unstructured || !strings.HasPrefix(callee.Name, "SetNested") {
			continue
		}
		var keys []string
		for _, key := range arguments(handover.Call)[2:] {
			keys = append(keys, handover.Call.With(key).Constant())
		}
		switch shared := min(len(keys), len(path)); {
		case !slices.Equal(keys[:shared], path[:shared]):
		case len(keys) > len(path):
			values = append(values, flow.Literally(string(compositeValue))...)
		default:
			values = append(values, s.evalFieldPath(s.Argument(handover.Call, 1), path[shared:])...)
		}
	}
	return values
}

func readManifestField(m manifest, path []string) secondary.Field {
	field := secondary.Field{Unknown: m.isPartial || m.Node.Kind != yaml.MappingNode}
	switch node := yamldoc.Lookup(m.Node, path...); {
	case yamldoc.IsNull(node):
	case node.Kind == yaml.ScalarNode:
		field.Values = []model.NamePattern{parseObjectName(node.Value).pattern}
	default:
		field.Values = []model.NamePattern{compositeValue}
	}
	return field
}

const unsafeDeleteOption = "IgnoreStoreReadErrorWithClusterBreakingPotential"

// addUnsafeDeletes adds the check of a delete whose options can set [unsafeDeleteOption].
func (s *scanner) addUnsafeDeletes(one *site) {
	isDelete := func(traced tracedRequest) bool {
		return traced.Cause == model.Sent && slices.Contains(traced.Verbs, "delete")
	}
	if !slices.ContainsFunc(one.requests, isDelete) || len(s.Universe.Mentioning(unsafeDeleteOption)) == 0 {
		return
	}
	var switches flow.Set
	for _, call := range one.calls {
		if len(arguments(call)) == 0 {
			continue
		}
		options := s.Arguments(call, 0)
		if call.Node.(*ast.CallExpr).Ellipsis.IsValid() {
			options = s.Arguments(call, len(arguments(call))-1)
		}
		for _, option := range options {
			if option.Type != nil && flow.IsType(option.Type, kubeapi.ClientPackage, "DeleteOptions") {
				switches = append(switches, s.Fields(s.Fields(flow.Set{option}, "Raw"), unsafeDeleteOption)...)
			} else if option.Type != nil && flow.IsType(option.Type, kubeapi.MetaV1, "DeleteOptions") {
				switches = append(switches, s.Fields(flow.Set{option}, unsafeDeleteOption)...)
			}
		}
	}
	if !slices.ContainsFunc(switches, func(v flow.Value) bool { return v.Truth || v.Class == flow.Unknown }) {
		return
	}
	for _, traced := range slices.Clone(one.requests) {
		if isDelete(traced) {
			request := secondary.DeriveUnsafeDelete(traced.Request)
			request.ContentDependent = !slices.ContainsFunc(switches, func(v flow.Value) bool { return v.Truth })
			one.addRequest(request, traced.trail)
		}
	}
}
