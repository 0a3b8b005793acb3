package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/secondary"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

var writeVerbs = []string{"create", "update", "patch"}

// write is a call that sends objects, for whose content the server may authorize further permissions.
type write struct {
	// call has no Node if the method is called by code that is not followed.
	call flow.Expr
	// kinds are those that the client addresses. If it is nil, each object has its own.
	kinds flow.Set
	// payload holds objects, or their serialized form.
	payload flow.Set
	// scope is nil if each object has its own.
	scope *scope
	// isPatch is set for a patch that is no apply, and so leaves what it does not mention as it is stored.
	isPatch bool
	// target is the object that names what a raw patch of controller-runtime changes.
	target flow.Set
}

// writtenObject is one object of a write, as a value of the solver or as a manifest.
type writtenObject struct {
	write
	site *site
	// requests are those of the site that write an object of this kind.
	requests []model.Request
	// value is unknown if the payload is. It is unset if manifest is not nil.
	value    flow.Value
	manifest *manifest
}

// recordWrite records that a call of controller-runtime's client creates or changes objects.
func (s *scanner) recordWrite(one *site, call flow.Expr, objects flow.Set) {
	if last := len(one.writes) - 1; last >= 0 && one.writes[last].call == call {
		one.writes[last].payload = append(one.writes[last].payload, objects...)
		return
	}
	recorded := write{call: call, payload: slices.Clone(objects)}
	if one.name == "Patch" && findArgument(call, isPatchType).Node != nil {
		recorded.isPatch, recorded.target = !s.Applies(call), objects
	}
	one.writes = append(one.writes, recorded)
}

// isPatchType reports whether t is, or implements, the Patch interface of controller-runtime.
func isPatchType(t types.Type) bool {
	return flow.IsType(t, kubeapi.ClientPackage, "Patch") || !kubeapi.MayBeObject(t) && hasMethod(t, "Data") ||
		flow.IsType(t, kubeapi.ClientPackage, "applyPatch") || flow.IsType(t, kubeapi.ClientPackage, "mergePatch")
}

// deriveFromWrites adds to each site what the server authorizes because of the content of the objects that it writes.
func (s *scanner) deriveFromWrites() {
	var objects []writtenObject
	for _, one := range s.sites {
		s.addUnsafeDeletes(one)
		if slices.ContainsFunc(one.requests, func(traced tracedRequest) bool { return dependsOnContent(traced.Request) }) {
			for _, recorded := range one.writes {
				objects = append(objects, s.listWrittenObjects(one, recorded)...)
			}
		}
	}
	roles := s.addRoleWrites(objects)
	s.addBindingWrites(objects, roles)
	s.addContentChecks(objects)
}

func dependsOnContent(request model.Request) bool {
	isWrite := slices.ContainsFunc(request.Verbs, func(verb string) bool { return slices.Contains(writeVerbs, verb) })
	return request.Cause == model.Sent && isWrite && (findRBACKind(request) != "" || secondary.ReadsContent(request))
}

func (s *scanner) listWrittenObjects(one *site, recorded write) (objects []writtenObject) {
	add := func(recorded write, kinds flow.Set, value flow.Value, m *manifest) {
		for _, kind := range s.mergeKinds(kinds) {
			if requests := findWriteRequests(one, kind.Identity); len(requests) > 0 {
				objects = append(objects, writtenObject{recorded, one, requests, value, m})
			}
		}
	}
	if recorded.kinds != nil {
		values, manifests := s.decodePayload(recorded.payload)
		for _, value := range values {
			add(recorded, s.narrowKinds(recorded.kinds, value), value, nil)
		}
		for _, m := range manifests {
			add(recorded, recorded.kinds, flow.Value{Class: flow.Unset}, &m)
		}
		return objects
	}
	for _, object := range recorded.payload.Merged() {
		kinds := flow.Set{object}.FlatMap(s.evalKinds)
		if !slices.ContainsFunc(kinds, func(kind flow.Value) bool { return len(findWriteRequests(one, kind.Identity)) > 0 }) {
			continue
		}
		values, manifests, own := flow.Set{object}, []manifest(nil), recorded
		own.scope = new(s.evalObjectScope(flow.Set{object}))
		if recorded.target != nil {
			own.target = flow.Set{object}
			values, manifests = s.decodeRuntimePatch(recorded.call, object)
		}
		for _, value := range values {
			add(own, kinds, value, nil)
		}
		for _, m := range manifests {
			add(own, kinds, flow.Value{Class: flow.Unset, Trail: object.Trail}, &m)
		}
	}
	return objects
}

// narrowKinds returns those of the kinds of a client that an object can be written as, since one helper may serve several.
func (s *scanner) narrowKinds(kinds flow.Set, object flow.Value) flow.Set {
	if len(kinds) == 1 {
		return kinds
	}
	return kinds.Filter(func(kind flow.Identity) bool {
		return slices.ContainsFunc(s.evalKinds(object.Identity), func(own flow.Value) bool {
			gvk := kubeapi.GVKOf(kind)
			plural, isResource := kubeapi.ResourceOf(kind)
			ownKind := kubeapi.GVKOf(own.Identity)
			isSame := gvk.Kind == ownKind.Kind || isResource && plural == guessPlural(ownKind)
			return !kubeapi.Resolved(own.Identity) || ownKind.Kind == "" || gvk.Group == ownKind.Group && isSame
		})
	})
}

// findWriteRequests returns the requests of a site that write kind, and whose content matters.
func findWriteRequests(one *site, kind flow.Identity) (requests []model.Request) {
	if !kubeapi.Resolved(kind) {
		return nil
	}
	expected := setResource(model.Request{}, kind)
	for _, traced := range one.requests {
		if traced.Kind == expected.Kind && traced.Resource == expected.Resource && dependsOnContent(traced.Request) {
			requests = append(requests, traced.Request)
		}
	}
	return requests
}

// decodePayload returns the objects and the manifests that a payload holds. What it cannot decode is an unknown value.
func (s *scanner) decodePayload(payload flow.Set) (values flow.Set, manifests []manifest) {
	for _, v := range payload.Merged() {
		if v.Class != flow.Text && (v.Type == nil || !isDataType(v.Type)) && !s.isEncoderResult(v.Identity) {
			values = append(values, v)
			continue
		}
		data := s.evalData(flow.Set{v}, 0)
		parsed := parseManifests(data.texts)
		values, manifests = append(values, data.objects...), append(manifests, parsed...)
		if !data.isComplete || len(data.texts) > 0 && parsed == nil {
			values = append(values, flow.Value{Class: flow.Unknown, At: v.At, Trail: v.Trail})
		}
	}
	return values.Filter(func(v flow.Identity) bool { return !isAbsent(v) }), manifests
}

func (s *scanner) isEncoderResult(v flow.Identity) bool {
	return v.Class == flow.Unknown && !v.IsFilled() && flow.Is[*ast.CallExpr](v.At.Node) && isDataType(getFirstType(v.At.Type()))
}

// decodeRuntimePatch returns what the patch argument of a call of controller-runtime's Patch sends for object.
func (s *scanner) decodeRuntimePatch(call flow.Expr, object flow.Value) (values flow.Set, manifests []manifest) {
	patches := s.Eval(findArgument(call, isPatchType))
	for _, patch := range patches.FlatMap(s.Origins).Merged() {
		switch callee := s.Callee(patch.At); {
		case isAbsent(patch.Identity):
		case callee.Is(kubeapi.ClientPackage, "RawPatch"):
			decoded, parsed := s.decodePayload(s.Argument(patch.At, 1))
			values, manifests = append(values, decoded...), append(manifests, parsed...)
		case callee.Package == kubeapi.ClientPackage || flow.InPackage(patch.Type, kubeapi.ClientPackage):
			// The other patches of controller-runtime are computed from the object.
			values = append(values, object)
		default:
			values = append(values, flow.Lost(call, "in a patch that is not followed")...)
		}
	}
	return values.Merged(), manifests
}

// isCreate reports whether the write can create the object.
func (w writtenObject) isCreate() bool {
	return slices.ContainsFunc(w.requests, func(request model.Request) bool { return slices.Contains(request.Verbs, "create") })
}

// addRequest adds a request that follows from the write, under the condition of the write.
func (w writtenObject) addRequest(request model.Request, reason string, trail *flow.Trail) {
	request.Reason, request.Condition = reason, w.requests[0].Condition
	w.site.addRequest(request, trail)
}

// contentSource tells where the unknown value of a field of a written object comes from.
type contentSource uint8

const (
	// runTimeValue is any value that the source does not tell.
	runTimeValue contentSource = iota
	// storedValue is what the written object itself held when it was read from the cluster.
	storedValue
	// decodedValue is part of a manifest that is known.
	decodedValue
	// noValue is the change that the solver assumes of any code which can keep the object, but that Request.Body does not make.
	noValue
)

func (s *scanner) classifyUnknown(w writtenObject, v flow.Identity) contentSource {
	switch {
	case v.Class != flow.Unknown:
	case s.Callee(v.At).Package == kubeapi.RESTPackage && s.Callee(v.At).Name == "Body":
		return noValue
	case s.isClusterRead(v) && hasPosition(s.Origins(w.value.Identity), v.At):
		return storedValue
	case s.findDecodedManifests(v.At) != nil:
		return decodedValue
	}
	return runTimeValue
}

// objectName is a possible name of an object. Two names are equal if the source computes them alike.
type objectName struct {
	pattern model.NamePattern
	// origin and description identify a name of which no part is known.
	origin      ast.Node
	description string
}

func (s *scanner) newObjectName(v flow.Identity) objectName {
	name := objectName{pattern: model.NamePattern(strings.ReplaceAll(s.AsText(v).Text, kubeapi.OwnNamespace, flow.Hole))}
	if v.Class == flow.Text || v.At.Node == nil {
		return name
	}
	name.origin, name.description = v.At.Node, v.Text
	// A helper that computes the name from strings yields another name for other strings.
	if call := v.At.Frame.Call; call.Node != nil {
		for _, index := range listStringParameters(call) {
			for _, argument := range s.Argument(call, index) {
				name.description += "," + s.AsText(argument.Identity).Text
			}
		}
	}
	return name
}

func parseObjectName(text string) objectName {
	return objectName{pattern: model.NamePattern(restoreHoles(text))}
}

// isAmong reports whether one of names is computed like name. Names of which nothing is known are not.
func (name objectName) isAmong(names []objectName) bool {
	isKnown := name.origin != nil || strings.Trim(string(name.pattern), flow.Hole) != ""
	return isKnown && slices.Contains(names, name)
}

func shareName(first, second []objectName) bool {
	return slices.ContainsFunc(first, func(name objectName) bool { return name.isAmong(second) })
}

// evalWrittenNames returns the possible names of a written object.
func (s *scanner) evalWrittenNames(w writtenObject) (names []objectName) {
	if w.manifest != nil && w.manifest.Name != "" {
		names = append(names, parseObjectName(w.manifest.Name))
	}
	var values flow.Set
	for _, object := range append(flow.Set{w.value}, w.target...) {
		values = slices.Concat(values, s.EvalObjectNames(flow.Set{object}), s.evalKeyField(object.Identity, "Name"))
	}
	if w.isPatch && w.call.Node != nil && len(listStringParameters(w.call)) == 1 {
		values = append(values, s.evalStringArgument(w.call)...)
	}
	for _, v := range withoutEmptyStrings(values) {
		manifests := s.findDecodedManifests(v.At)
		for _, m := range w.filterManifests(manifests) {
			names = append(names, parseObjectName(m.Name))
		}
		if manifests == nil {
			names = append(names, s.newObjectName(v.Identity))
		}
	}
	for _, name := range w.scope.names {
		names = append(names, parseObjectName(name))
	}
	return names
}

// filterManifests returns the manifests that can be written as the kind of w.
func (w writtenObject) filterManifests(manifests []manifest) []manifest {
	request := w.requests[0]
	return slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool {
		return m.Kind != "" && m.Kind != request.Kind.Kind && guessPlural(m.GroupVersionKind()) != request.Resource
	})
}
