package ownerscan

import (
	"cmp"
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/markers"
)

// patchedReferences matches a JSON patch's path, a merge patch, a manifest, or the key of a patch that is built as a map.
var patchedReferences = regexp.MustCompile(`/metadata/ownerReferences|"ownerReferences"\s*:\s*(\[|null|%|\x00)|(?m:^[^#\n]*ownerReferences:)|^ownerReferences$`)

// patchTypes are the names of which a patch that is written by hand needs one.
var patchTypes = []string{"JSONPatchType", "MergePatchType", "StrategicMergePatchType", "ApplyPatchType", "ApplyYAMLPatchType", "PatchType"}

// patchSearch finds the bytes that carry references to an object.
type patchSearch struct {
	*scanner
	// documents are the origins of the values that have references, and that are not seen to be sent as objects.
	documents flow.Set
	// embedded are the files that hold references.
	embedded []goload.Embedded
	recorded map[ast.Node]bool
	examined map[flow.Identity]bool
	// patched holds the origins of the documents that are seen to be encoded into a patch.
	patched flow.Set
}

// findRawPatches records the patches that are written out by hand and touch an object's references.
// It returns the origins of the documents that those patches are encoded from.
func (s *scanner) findRawPatches(all []sent, embedded []goload.Embedded) flow.Set {
	p := &patchSearch{scanner: s, embedded: embedded, recorded: map[ast.Node]bool{}, examined: map[flow.Identity]bool{}}
	texts := slices.Collect(s.constants(kubeapi.ReferencesKey, patchedReferences.MatchString))
	for _, text := range texts {
		p.recordNextPatch(text)
	}
	for _, one := range all {
		if len(one.writes) == 0 && !one.onlyNew {
			p.documents = append(p.documents, one.origins()...)
		}
	}
	if len(texts)+len(p.documents)+len(embedded) == 0 {
		return nil
	}
	for name := range s.SearchNames("RawPatch", "ConstantPatch") {
		for _, made := range s.CallsThrough(name).Sites {
			p.recordSends(made)
		}
	}
	for _, decl := range s.Universe.Mentioning(patchTypes...) {
		for _, call := range s.CallsIn(decl, "Patch") {
			if access, _ := s.ClusterAccess(call); access.Clientset && p.hasReferences(p.bytesOf(call)) {
				p.recordPatch(call, call)
			}
		}
	}
	p.findDecodings(all)
	return p.patched
}

func (p *patchSearch) bytesOf(call flow.Expr) (values flow.Set) {
	for _, argument := range call.Node.(*ast.CallExpr).Args {
		if flow.IsBytes(call.With(argument).Type()) {
			values = append(values, p.Eval(call.With(argument))...)
		}
	}
	return values
}

// recordNextPatch takes the patch that a function sends after it has spelled out the references' name to be about them.
func (p *patchSearch) recordNextPatch(text flow.Expr) {
	text.Frame.Function.Graph().From(text.Node.Pos(), func(statement ast.Node) bool {
		for node := range ast.Preorder(statement) {
			// The call may lie in a function literal, which has a frame of its own.
			if call, ok := node.(*ast.CallExpr); ok && p.recordPatch(text, p.ExprAt(text.Frame.Function.Body, call)) {
				return false
			}
		}
		return true
	})
}

func (p *patchSearch) recordSends(made flow.Expr) {
	if !p.Callee(made).Platform || !p.hasReferences(p.bytesOf(made)) {
		return
	}
	writes, _ := p.Handovers(p.Eval(made))
	for _, w := range writes {
		if !p.recorded[w.Call.Node] {
			p.recordPatch(made, w.Call)
		}
	}
}

// findDecodings finds the references that are decoded into an object which is then sent.
func (p *patchSearch) findDecodings(all []sent) {
	decls := slices.DeleteFunc(slices.Clone(p.Universe.Mentioning("Unmarshal")), func(decl *goload.Decl) bool { return !decl.Package().Local })
	for call := range p.Search(decls, func(node ast.Expr) bool { call, ok := node.(*ast.CallExpr); return ok && len(call.Args) == 2 }) {
		arguments := call.Node.(*ast.CallExpr).Args
		if target := call.With(arguments[1]); p.Callee(call).Name == "Unmarshal" && kubeapi.MayBeObject(target.Type()) &&
			p.hasReferences(p.Eval(call.With(arguments[0]))) {
			p.adoptions(p.send(change{at: call, dependent: target, built: true}), all)
		}
	}
}

// hasReferences reports whether some data, or what it was encoded from, names an object's references.
func (p *patchSearch) hasReferences(values flow.Set) bool {
	clear(p.examined)
	return p.searchReferences(values)
}

func (p *patchSearch) searchReferences(values flow.Set) bool {
	return slices.ContainsFunc(values, func(v flow.Value) bool {
		if p.examined[v.Identity] {
			return false
		}
		p.examined[v.Identity] = true
		_, isAccess := p.ClusterAccess(v.At)
		switch {
		case v.Class == flow.Text:
			return patchedReferences.MatchString(v.Text)
		case v.Text == flow.EmbeddedFile:
			return slices.ContainsFunc(p.embedded, func(file goload.Embedded) bool { return file.Variable == v.At.Frame.Decl() })
		case v.Class == flow.Unknown && flow.Is[*ast.CallExpr](v.At.Node) && !isAccess:
			return p.searchReferences(p.encoded(v.At))
		case !v.IsObject() || v.Type != nil && !mayBeDocument(v.Type):
			return false
		case overlap(p.Origins(v.Identity), p.documents):
			p.patched = append(p.patched, p.Origins(v.Identity)...)
			return true
		case v.Type != nil && kubeapi.IsAPIObject(v.Type):
			return false
		}
		return p.searchReferences(p.parts(v.Identity))
	})
}

// encoded returns the arguments of a call that gives bytes, as an encoder does.
func (p *patchSearch) encoded(call flow.Expr) flow.Set {
	t := call.Type()
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		t = results.At(0).Type()
	}
	if !flow.IsBytes(t) {
		return nil
	}
	return p.Arguments(call, 0)
}

// mayBeDocument leaves out the structs that are not made to be encoded, such as a client or its options.
func mayBeDocument(t types.Type) bool {
	fields, isStruct := t.Underlying().(*types.Struct)
	return !isStruct || kubeapi.IsAPIObject(t) || fields.NumFields() > 0 && flow.JSONName(fields.Tag(0)) != ""
}

// parts returns a container's elements, or the fields of a struct that can lead to references.
func (p *patchSearch) parts(v flow.Identity) (parts flow.Set) {
	if v.Type == nil || fieldTagged(v.Type, "metadata")+fieldTagged(v.Type, "path") == "" {
		if _, isStruct := cmp.Or[types.Type](v.Type, types.Typ[types.Invalid]).Underlying().(*types.Struct); isStruct {
			return nil
		}
		return p.Elements(flow.Single(v))
	}
	return p.Fields(flow.Single(v), cmp.Or(fieldTagged(v.Type, "metadata"), fieldTagged(v.Type, "path")))
}

func (p *patchSearch) recordPatch(site, call flow.Expr) bool {
	access, ok := p.ClusterAccess(call)
	if !ok || access.Callee.Name != "Patch" {
		return false
	}
	if site == call && p.recorded[call.Node] {
		return true
	}
	if p.recorded[call.Node] = true; p.isSentByOtherIdentity(call) {
		return true
	}
	patched := access.Object
	if patched.Node == nil {
		patched = call
	}
	trail := p.Anchored(site, flow.StepAt(site, "a patch of the references", "").Then(flow.StepAt(call, "sent by", "Patch")))
	if marked[markers.Ignore](p.scanner, site, trail) {
		return true
	}
	for _, kind := range p.resolveKinds(p.Eval(patched)) {
		p.recordAdoption(kind, model.Adoption{Evidence: p.Evidence(site, trail), Requested: marked[markers.AllowDelete](p.scanner, site, trail)})
	}
	return true
}
