package secondary

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Field is what the source tells about one field of a written object. The zero value is a field that is never set.
type Field struct {
	// Values are the strings that the source assigns, which may be empty. Any other value that it assigns is [model.AnySubstring].
	Values []model.NamePattern
	// Unknown is set if the object, or the part of it that has the field, comes from outside the source.
	Unknown bool
}

// Write is a request with the object that it sends.
type Write struct {
	Request model.Request
	// GetField reads the field at a path of JSON names, such as "spec.host".
	GetField func(path string) Field
}

// ReadsContent reports whether [DeriveFromContent] can return anything for request.
func ReadsContent(request model.Request) bool {
	return isWriteOf(request, policies) || isWriteOf(request, policyBindings) ||
		slices.ContainsFunc(getChecks(), func(row check) bool { return row.fields != nil && len(row.trigger.matchVerbs(request)) > 0 })
}

func isWriteOf(request model.Request, types []resourceType) bool {
	return len(trigger{types: types, verbs: writeVerbs}.matchVerbs(request)) > 0
}

// DeriveFromContent returns the checks that the object of write requires. allWrites are those of the same source, among which
// a policy binding finds its policy. A returned request with neither a kind nor a resource is unresolved.
func DeriveFromContent(write Write, allWrites []Write) []model.Request {
	switch {
	case isWriteOf(write.Request, policies):
		return derivePolicyReads(write)
	case isWriteOf(write.Request, policyBindings):
		return deriveBindingReads(write, allWrites)
	}
	var derived []model.Request
	for _, row := range getChecks() {
		for _, verb := range row.trigger.matchVerbs(write.Request) {
			for _, path := range row.fields {
				if field := write.GetField(path); field.isSet() {
					derived = append(derived, row.buildFieldRequests(write.Request, verb, path, field)...)
				}
			}
		}
	}
	return derived
}

func (f Field) isSet() bool {
	return slices.ContainsFunc(f.Values, func(value model.NamePattern) bool { return value != "" })
}

func (f Field) mayBeEmpty() bool {
	return len(f.Values) == 0 || f.Unknown || slices.Contains(f.Values, "") || slices.Contains(f.Values, model.AnySubstring)
}

// listConstants returns the values that are not empty, and false if some value is not a constant.
func (f Field) listConstants() (constants []string, complete bool) {
	for _, value := range f.Values {
		if !value.IsConstant() {
			return nil, false
		}
		if value != "" && !slices.Contains(constants, string(value)) {
			constants = append(constants, string(value))
		}
	}
	return constants, !f.Unknown
}

func (c check) buildFieldRequests(request model.Request, verb, path string, field Field) []model.Request {
	derived := c.buildRequest(request, verb)
	if derived.Condition == "" && field.mayBeEmpty() {
		derived.Condition = "if " + path + " is set"
	}
	names, complete := field.listConstants()
	if path != signerNameField || !complete {
		return []model.Request{derived}
	}
	// A signer is granted by its name, or with all those of its domain.
	var requests []model.Request
	for _, name := range names {
		domain, _, _ := strings.Cut(name, "/")
		wildcard := newAlternative(derived)
		wildcard.Names = []string{domain + "/*"}
		derived.Names, derived.Alternatives = []string{name}, []model.Request{wildcard}
		requests = append(requests, derived)
	}
	return requests
}

// listParameterKinds returns the kinds that a policy can have as its paramKind. The zero kind is unknown.
func listParameterKinds(policy Write) []schema.GroupVersionKind {
	kinds, kindsComplete := policy.GetField("spec.paramKind.kind").listConstants()
	versions, versionsComplete := policy.GetField("spec.paramKind.apiVersion").listConstants()
	if !kindsComplete || !versionsComplete || len(versions) > 1 && len(kinds) > 1 {
		return []schema.GroupVersionKind{{}}
	}
	var result []schema.GroupVersionKind
	for _, version := range versions {
		for _, kind := range kinds {
			result = append(result, schema.FromAPIVersionAndKind(version, kind))
		}
	}
	return result
}

func newParameterRead(request model.Request, verb string, kind schema.GroupVersionKind) model.Request {
	read := newRequest(request, verb, "the parameters of an admission policy")
	read.Kind, read.Resource, read.Names, read.Unnamed = kind, "", nil, true
	read.Namespace = model.Namespace{Class: model.AllNamespaces}
	return read
}

func derivePolicyReads(policy Write) []model.Request {
	var reads []model.Request
	for _, kind := range listParameterKinds(policy) {
		reads = append(reads, newParameterRead(policy.Request, "get", kind))
	}
	return reads
}

// deriveBindingReads returns the list that a paramRef without a name takes. The get for one with a name follows from its policy.
func deriveBindingReads(binding Write, allWrites []Write) []model.Request {
	name := binding.GetField("spec.paramRef.name")
	if reference := binding.GetField("spec.paramRef"); !reference.isSet() && !reference.Unknown {
		return nil
	}
	kinds, found := findParameterKinds(binding, allWrites)
	var verbs []string
	if !found && (name.isSet() || name.Unknown) {
		verbs = append(verbs, "get")
	}
	if selector := binding.GetField("spec.paramRef.selector"); selector.isSet() || selector.Unknown {
		verbs = append(verbs, "list")
	}
	namespace := model.Namespace{}
	switch names, complete := binding.GetField("spec.paramRef.namespace").listConstants(); {
	case complete && len(names) == 0:
		namespace.Class = model.AllNamespaces
	case complete && len(names) == 1:
		namespace = model.Namespace{Class: model.ConstantNamespace, Name: names[0]}
	}
	var reads []model.Request
	for _, verb := range verbs {
		for _, kind := range kinds {
			read := newParameterRead(binding.Request, verb, kind)
			read.Namespace = namespace
			reads = append(reads, read)
		}
	}
	return reads
}

// findParameterKinds returns the paramKind of the written policy that a binding names. If there is none, it returns the unknown kind.
func findParameterKinds(binding Write, allWrites []Write) (kinds []schema.GroupVersionKind, found bool) {
	policyNames := binding.GetField("spec.policyName").Values
	isReferenced := func(name model.NamePattern) bool { return name != "" && slices.Contains(policyNames, name) }
	for _, policy := range allWrites {
		if isWriteOf(policy.Request, policies) && slices.ContainsFunc(policy.GetField("metadata.name").Values, isReferenced) {
			kinds, found = append(kinds, listParameterKinds(policy)...), true
		}
	}
	if !found {
		return []schema.GroupVersionKind{{}}, false
	}
	return kinds, true
}
