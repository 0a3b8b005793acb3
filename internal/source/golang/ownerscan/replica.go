package ownerscan

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// examineReplicas reports the objects that are created with metadata from the cluster: their references go along, though no line names them.
func (s *scanner) examineReplicas(all []sent) {
	for _, copied := range slices.Concat(s.renewals(), s.metadataCopies()) {
		if isInHelperLibrary(copied.at) {
			continue
		}
		origins := slices.DeleteFunc(s.metadataOrigins(copied), func(origin flow.Value) bool { return !s.isClusterObject(origin) })
		if len(origins) == 0 {
			s.carryOver(copied, all)
			continue
		}
		one := s.send(change{attachment: copied})
		if slices.ContainsFunc(all, func(other sent) bool {
			return other.references != nil && len(other.copies) == 0 && !other.incidental && overlap(other.origins(), one.origins())
		}) {
			continue // Its references are replaced.
		}
		for _, origin := range origins {
			for _, write := range one.writes {
				if access, _ := s.ClusterAccess(write.call); access.Callee.Name != "" && access.Verb != kubeapi.Read && write.verb != kubeapi.Update && !write.mutated {
					s.unresolvedAs(model.Warning, write.call, origin.Trail.Then(flow.StepAt(copied.at, "prepared for a new object", "")),
						"it comes with the metadata of an object that is read at run time")
				}
			}
		}
	}
}

// carryOver records the change that an object undergoes when it is given the metadata of another, on which the program has set references.
func (s *scanner) carryOver(copied attachment, all []sent) {
	if copied.references == nil {
		return
	}
	// Metadata that was built on its own is followed from where its references were set.
	holders := s.metadataOrigins(copied).Filter(func(holder flow.Identity) bool { return !flow.IsType(holder.Type, kubeapi.MetaV1, "ObjectMeta") })
	if slices.ContainsFunc(all, func(other sent) bool { return other.built && !other.onlyNew && overlap(other.origins(), holders) }) {
		s.adoptions(s.send(change{attachment: copied, built: true}), all)
	}
}

func (s *scanner) metadataOrigins(copied attachment) flow.Set {
	if copied.references != nil {
		return copied.references().FlatMap(s.Origins)
	}
	return s.Eval(copied.dependent).FlatMap(func(object flow.Identity) flow.Set {
		if _, typed := s.TypeKind(object.Type); typed {
			return s.Fields(flow.Single(object), "ObjectMeta").FlatMap(s.Origins)
		}
		return s.Origins(object)
	})
}

// isClusterObject reports whether an origin is an object as it was read, and not a template inside one.
func (s *scanner) isClusterObject(origin flow.Value) bool {
	read, ok := s.ClusterAccess(origin.At)
	if !ok || read.Verb != kubeapi.Read || origin.Class != flow.Unknown {
		return origin.Class == flow.Unknown && s.IsListerRead(origin.At)
	}
	if read.Clientset {
		read.Object = origin.At
	}
	return origin.Type == nil || read.Callee.Name == "List" && !flow.IsType(origin.Type, "k8s.io/api/core/v1", "PodTemplateSpec") || sameTypes(s.Eval(read.Object), flow.Set{origin})
}

// renewals finds the statements that make an object fit to be created again: the server refuses one that still has
// its resourceVersion, and a copy needs a name of its own.
func (s *scanner) renewals() (found []attachment) {
	decls := s.Universe.Matching(func(decl *goload.Decl) bool {
		return decl.MayWrite("ResourceVersion") || decl.MayMention("SetResourceVersion") ||
			decl.MayMention("DeepCopy", "DeepCopyObject") && (decl.MayWrite("Name") || decl.MayWrite("Namespace") || decl.MayMention("SetName", "SetNamespace"))
	})
	for name := range s.Search(decls, func(node ast.Expr) bool {
		return flow.IsNamed(node, "ResourceVersion", "SetResourceVersion", "Name", "SetName", "Namespace", "SetNamespace")
	}) {
		member, _ := name.Frame.Parent(name.Node).(*ast.SelectorExpr)
		if member == nil || member.Sel != name.Node || !s.Named(name).Platform {
			continue
		}
		var values flow.Set
		if call, ok := name.Frame.Parent(member).(*ast.CallExpr); ok && call.Fun == member {
			values = s.Arguments(name.With(call), 0)
		} else if !strings.HasSuffix(member.Sel.Name, "Version") && len(s.assignmentsTo(name.With(member))) > 0 {
			values = flow.Literally("")
		} else {
			for _, w := range s.assignmentsTo(name.With(member)) {
				values = append(values, s.Assigned(w)...)
			}
		}
		object := aroundMetadata(name.With(member.X))
		cleared := strings.HasSuffix(member.Sel.Name, "Version") && slices.ContainsFunc(values, func(v flow.Value) bool { return v.Class == flow.Text && v.Text == "" })
		if cleared || len(values) > 0 && !strings.HasSuffix(member.Sel.Name, "Version") && s.isDeepCopy(object) {
			found = append(found, attachment{at: name.With(member), dependent: object})
		}
	}
	return found
}

func (s *scanner) isDeepCopy(object flow.Expr) bool {
	defined := s.Definition(object)
	if assertion, ok := defined.Node.(*ast.TypeAssertExpr); ok {
		defined = defined.With(assertion.X)
	}
	return strings.HasPrefix(s.Callee(defined).Name, "DeepCopy")
}

// wholeMetadata finds the name ObjectMeta where it is not a literal's type or key, nor on the way to a field.
var wholeMetadata = regexp.MustCompile(`\.\s*ObjectMeta\s*([^\s{.:\w]|\.\s*DeepCopy|\n)`)

// findMetadataCopies finds the objects that are given metadata which is no literal. Their references function gives that metadata.
func (s *scanner) findMetadataCopies() (found []attachment) {
	decls := s.Universe.Matching(func(decl *goload.Decl) bool {
		return (decl.MayConstruct("ObjectMeta") || decl.MayWrite("ObjectMeta")) && wholeMetadata.MatchString(decl.Text())
	})
	for name := range s.Search(decls, func(node ast.Expr) bool { return flow.IsNamed(node, "ObjectMeta") }) {
		switch parent := name.Frame.Parent(name.Node).(type) {
		case *ast.KeyValueExpr:
			if metadata := name.With(parent.Value); parent.Key == name.Node && !flow.Is[*ast.CompositeLit](parent.Value) {
				found = append(found, attachment{at: metadata, dependent: holderLiteral(metadata), references: func() flow.Set { return s.Eval(metadata) }})
			}
		case *ast.SelectorExpr:
			for _, w := range s.WritesTo(name.With(parent)) {
				if w.Call.Node == nil || w.Index == 0 && s.Callee(w.Call).Name == "DeepCopyInto" {
					found = append(found, attachment{at: name.With(parent), dependent: name.With(parent.X), references: func() flow.Set { return s.Assigned(w) }})
				}
			}
		}
	}
	return found
}
