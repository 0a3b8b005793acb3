package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// decoding says what reflection can store in a struct.
type decoding uint8

const (
	notDecoded decoding = iota
	// decodedData is run-time data, such as a response, and decodedSettings a configuration.
	decodedData
	decodedSettings
)

// testDecoded returns the condition of any test of a value that reflection has stored.
func (d decoding) testDecoded() model.Condition {
	return [...]model.Condition{model.Never(), runtimeData(), unknown()}[d]
}

// findDecoding returns what reflection may store in field: it has a tag, or a pointer to its struct is passed as an interface value.
func (p *Program) findDecoding(field sharedVariable) decoding {
	if field.Var == nil || !field.IsField() || !field.Exported() {
		return notDecoded
	}
	isJSONOnly := strings.HasPrefix(field.tag, "json:") && !strings.Contains(field.tag, `" `)
	switch {
	case field.holder == nil || field.tag != "" && !isJSONOnly:
		return decodedSettings
	case isJSONOnly:
		return max(decodedData, p.findTypeDecoding(field.holder))
	}
	return p.findTypeDecoding(field.holder)
}

// decoderNames narrow the search for decoding calls in the declarations that do not name the decoded type.
var decoderNames = []string{
	"Unmarshal", "UnmarshalStrict", "UnmarshalExact", "UnmarshalKey", "Decode", "DecodeFile", "DecodeInto", "WeakDecode",
	"Process", "MustProcess", "Merge", "MergeWithOverwrite", "ReadConfig", "ReadEnv", "FromUnstructured", "ValueOf",
}

func (p *Program) findTypeDecoding(holder *types.TypeName) decoding {
	result, known := p.decodings[holder]
	if known {
		return result
	}
	p.decodings[holder] = notDecoded
	if p.decodeCalls == nil {
		isLocal := func(decl *goload.Decl) bool { return decl.Package().Local && decl.Keyword != token.TYPE }
		reflects := func(call expression) bool { return p.listReflected(call) != nil }
		p.decodeCalls = p.listCalls(p.listMentioning(isLocal, decoderNames...), reflects)
	}
	passesHolder := func(call expression) bool { return slices.Contains(p.listReflected(call), holder) }
	for _, call := range slices.Concat(p.decodeCalls, p.listCalls(p.listNearUsers(holder), passesHolder)) {
		if passesHolder(call) {
			result = max(result, p.classifyDecoder(call))
		}
	}
	for _, container := range p.listContainers(holder) {
		if container.Var == nil {
			result = max(result, decodedData)
		} else if container.Exported() {
			result = max(result, p.findTypeDecoding(container.holder))
		}
	}
	p.decodings[holder] = result
	return result
}

// classifyDecoder returns what call may store through its pointer argument. A String method only formats its receiver.
func (p *Program) classifyDecoder(call expression) decoding {
	callee, decl := p.getCallee(call), call.body.Decl
	readsSettings := func(decl *goload.Decl) bool {
		return decl != nil && decl.Mentions("ReadFile", "Open", "Getenv", "LookupEnv", "Environ", "Args")
	}
	switch {
	case decl.Receiver != "" && decl.Names[0] == "String", callee.Platform && strings.HasPrefix(callee.Name, "Marshal"):
		return notDecoded
	case readsSettings(decl) || readsSettings(p.api.Source(callee)) || isConfigurationPackage(callee.Package):
		return decodedSettings
	}
	return decodedData
}

// listNearUsers returns the declarations that name holder, or name a variable or constructor which does.
func (p *Program) listNearUsers(holder *types.TypeName) []*goload.Decl {
	users := p.api.Mentioning(holder)
	for root := range p.searchBodies(slices.Clone(users)) {
		signature, _ := splitFunction(root.node)
		namesHolder := func(node ast.Node) bool { return is[*ast.Ident](node) && node.(*ast.Ident).Name == holder.Name() }
		decl := root.body.Decl
		if signature == nil || decl.Receiver == "" && signature.Results != nil && containsNode(signature.Results, namesHolder) {
			users = append(users, p.api.Universe.Using(decl.Package(), decl.Names...)...)
		}
	}
	return users
}

// listReflected returns the named types to which call passes a pointer as a non-variadic empty interface.
func (p *Program) listReflected(call expression) []*types.TypeName {
	node := call.node.(*ast.CallExpr)
	signature, isTyped := call.at(node.Fun).getType().Underlying().(*types.Signature)
	var reflected []*types.TypeName
	for index, argument := range call.listArguments() {
		pointer, isPointer := argument.getType().(*types.Pointer)
		if !isPointer || isTyped && (index >= signature.Params().Len() || !isEmptyInterface(signature.Params().At(index).Type())) {
			continue
		}
		if named := findNamedElement(pointer); named != nil && !isAPIType(named) {
			reflected = append(reflected, named.Obj())
		}
	}
	return reflected
}

func isEmptyInterface(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.NumMethods() == 0 && goload.NamedOf(t) == nil
}

// findNamedElement returns the named type that t is, points to or holds as its elements, or nil.
func findNamedElement(t types.Type) *types.Named {
	if container, ok := types.Unalias(t).(interface{ Elem() types.Type }); ok {
		return findNamedElement(container.Elem())
	}
	return goload.NamedOf(t)
}
