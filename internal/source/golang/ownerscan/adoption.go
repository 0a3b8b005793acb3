package ownerscan

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/markers"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// sent is a change, with the calls that take it to the cluster.
type sent struct {
	change
	// origins are traced only when asked for: most objects are plainly created next.
	origins func() flow.Set
	writes  []clusterWrite
	// onlyNew is set if the change is ignored, or is made only to an object that has never been stored.
	onlyNew bool
}

// findAdoptions records the changes of references that can reach an object which exists.
func (s *scanner) findAdoptions(changes []change) []sent {
	all := make([]sent, len(changes))
	for i, made := range changes {
		all[i] = s.send(made)
	}
	for _, one := range all {
		s.adoptions(one, all)
	}
	return all
}

func (s *scanner) send(made change) sent {
	one := sent{change: made, origins: sync.OnceValue(func() flow.Set { return s.Eval(made.dependent).FlatMap(s.Origins).Merged() })}
	if one.onlyNew = marked[markers.Ignore](s, made.at, nil) || s.onlyOnCreation(one); !one.onlyNew {
		one.writes = s.writesAfter(made.attachment, one.origins)
	}
	return one
}

func (s *scanner) adoptions(one sent, all []sent) {
	if keeps := s.recordCopies(one, all); keeps {
		return
	}
	for _, write := range one.writes {
		if write.verb != kubeapi.Create && !s.isSentByOtherIdentity(write.call) {
			s.adopt(one, write, all)
		}
	}
}

// isSentByOtherIdentity reports whether a call is proven to use the credentials of another account, whose role must allow it.
func (s *scanner) isSentByOtherIdentity(call flow.Expr) bool {
	var resolved callscan.Call
	// Without the proof the rule is only reported, so a small budget is safe.
	s.WithBudget(flow.SmallBudget, func() {
		if s.requests.MayUseOtherIdentity() {
			resolved, _ = s.requests.ResolveCall(call)
		}
	})
	return resolved.OtherIdentity
}

// resolveKinds returns the kinds of objects, and reads the manifests that they are decoded from only if their types do not tell.
func (s *scanner) resolveKinds(objects flow.Set) flow.Set {
	kinds := objects.FlatMap(s.KindOf)
	if slices.ContainsFunc(kinds, func(kind flow.Value) bool { return !kind.IsNone() && !isKnownKind(kind.Identity) }) {
		return s.requests.ResolveKinds(objects)
	}
	return kinds
}

func (a attachment) severity() model.Severity {
	if a.incidental {
		return model.Warning
	}
	return model.Error
}

// recordCopies reports the references that are copied from an object of the cluster to another.
// It returns whether the change only carries an object's references over to its own new version.
func (s *scanner) recordCopies(one sent, all []sent) (keeps bool) {
	keeps = len(one.copies) > 0 && !one.built
	for _, copied := range one.copies {
		sources := s.Origins(*copied.Of)
		read, fromCluster := s.firstRead(sources)
		switch {
		case overlap(sources, one.origins()):
			// A list that is filtered in place changes, unlike one that is carried over from a copy.
			keeps = keeps && copied.Of.At.Node != nil && copied.Of.At.Frame.Decl() == one.at.Frame.Decl() && !s.SamePlace(copied.Of.At, one.dependent)
		case !fromCluster, s.isPatchOf(one, sources):
			keeps = false
		case sameTypes(sources, one.origins()) && !slices.ContainsFunc(one.writes, func(write clusterWrite) bool { return write.verb == kubeapi.Create }) && !s.passesOn(one, all):
			keeps = keeps && !one.origins().Has(flow.Unknown) && !slices.ContainsFunc(one.writes, func(write clusterWrite) bool { return write.mutated })
		case s.isOnlySerialised(one):
			keeps = false
			s.serialisedCopies = append(s.serialisedCopies, serialisedCopy{one, copied.At, read.Trail.Then(copied.Trail)})
		default:
			keeps = false
			s.unresolvedAs(one.severity(), copied.At, read.Trail.Then(copied.Trail), copiedReason)
		}
	}
	return keeps
}

const copiedReason = "it is copied from an object that is read at run time"

// passesOn reports whether an object that is never sent only holds references until another takes them from it.
func (s *scanner) passesOn(one sent, all []sent) bool {
	return len(one.writes) == 0 && slices.ContainsFunc(all, func(other sent) bool {
		return other.at != one.at && slices.ContainsFunc(other.copies, func(copied flow.Value) bool { return overlap(s.Origins(*copied.Of), one.origins()) })
	})
}

// isPatchOf reports whether a change fills in a patch that its function sends to the very object whose references it holds.
func (s *scanner) isPatchOf(one sent, objects flow.Set) bool {
	return !kubeapi.MayBeObject(one.dependent.Type()) && slices.ContainsFunc(s.CallsIn(one.at.Frame.Decl(), "Patch"), func(call flow.Expr) bool {
		access, ok := s.ClusterAccess(call)
		return ok && access.Object.Node != nil && overlap(s.Eval(access.Object).FlatMap(s.Origins), objects)
	})
}

func (one sent) isCreated() bool {
	return slices.ContainsFunc(one.writes, func(write clusterWrite) bool { return write.verb != kubeapi.Update })
}

func (s *scanner) firstRead(origins flow.Set) (flow.Value, bool) {
	i := slices.IndexFunc(origins, func(origin flow.Value) bool { return origin.Class == flow.Unknown })
	if i < 0 {
		return flow.Value{}, false
	}
	return origins[i], true
}

func overlap(a, b flow.Set) bool {
	places := map[ast.Node]bool{}
	for _, origin := range a {
		places[origin.At.Node] = origin.At.Node != nil
	}
	return slices.ContainsFunc(b, func(origin flow.Value) bool { return places[origin.At.Node] })
}

func sameTypes(a, b flow.Set) bool {
	return slices.ContainsFunc(a, func(x flow.Value) bool {
		return slices.ContainsFunc(b, func(y flow.Value) bool {
			return x.Type == nil && y.Type == nil || x.Type != nil && y.Type != nil && goload.NamedOf(x.Type) == goload.NamedOf(y.Type)
		})
	})
}

func (s *scanner) adopt(one sent, write clusterWrite, all []sent) {
	// In a helper that serves several kinds, the caller's statement is the one to show and to mark.
	site := one.at
	if slices.ContainsFunc(one.dependents, func(kind flow.Value) bool {
		return kubeapi.GVKOf(kind.Identity) != kubeapi.GVKOf(one.dependents[0].Identity)
	}) {
		site = write.cause
	}
	for _, object := range write.objects {
		if s.isTemplate(object.Identity) {
			continue
		}
		origins := s.Origins(object.Identity)
		origins = one.origins().Filter(func(origin flow.Identity) bool { return overlap(flow.Single(origin), origins) })
		read, isRead := s.firstRead(origins)
		trail := read.Trail.Then(flow.StepAt(one.at, "its references change", "")).Then(flow.StepAt(write.call, "sent by", cmp.Or(s.Callee(write.call).Name, "code that is not followed")))
		if trail = s.Anchored(site, trail); marked[markers.Ignore](s, site, trail) {
			continue
		}
		exists := isRead && !write.unordered && (!one.isCreated() || slices.ContainsFunc(origins, s.isReconciledObject))
		kinds := s.resolveKinds(flow.Single(object.Identity))
		if _, asserted := s.TypeKind(one.dependent.Type()); asserted && object.Type == nil {
			kinds = one.dependents
		}
		for _, kind := range kinds {
			isNew := func(added addition) bool {
				return !createsWith(all, one.at, kubeapi.GVKOf(kind.Identity).GroupKind(), added)
			}
			s.recordAdoption(kind, model.Adoption{
				Evidence: s.Evidence(site, trail), Requested: marked[markers.AllowDelete](s, site, trail),
				Certain: exists && isKnownKind(kind.Identity) && slices.ContainsFunc(one.added, isNew),
			})
		}
	}
}

func (s *scanner) recordAdoption(kind flow.Value, adoption model.Adoption) {
	switch {
	case isKnownKind(kind.Identity):
		adoption.Dependent = s.noteKind(kind.Identity)
		s.source.Adoptions = append(s.source.Adoptions, adoption)
	case !kind.IsNone() && kind.Class != flow.Unset:
		s.report(codes.UnresolvedDependent.At(adoption.Site, "references change here on an object that may exist, and its kind is known only at run time",
			"Check that the role may delete every kind that passes here."), adoption.Evidence)
	}
}

// onlyOnCreation reports whether a change is made only after a test that its dependent has never been stored.
func (s *scanner) onlyOnCreation(one sent) bool {
	isEmpty := func(at flow.Expr) bool {
		value := at.Frame.Info().Types[at.Node].Value
		return value != nil && (value.ExactString() == `""` || value.ExactString() == "0")
	}
	for condition, truth := range s.Conditions(one.at.Frame, one.at.Node) {
		tested, holds, isComparison := flow.Comparison(condition, truth, isEmpty)
		if !isComparison {
			tested, holds = condition, truth && s.Callee(condition).Name == "IsZero"
		}
		if object := s.storedStateOf(tested); holds && object.Node != nil && overlap(s.Eval(object).FlatMap(s.Origins), one.origins()) {
			return true
		}
	}
	return false
}

// storedStateOf returns the object from which an expression takes metadata that only the API server fills in.
func (s *scanner) storedStateOf(at flow.Expr) flow.Expr {
	switch at = s.Definition(at); node := at.Node.(type) {
	case *ast.CallExpr:
		if s.Callee(at).Is("", "len") {
			return s.storedStateOf(at.With(node.Args[0]))
		}
		return s.storedStateOf(at.With(node.Fun))
	case *ast.SelectorExpr:
		named := s.Named(at.With(node.Sel))
		if !named.Platform && named.Object != nil {
			break
		}
		if slices.Contains([]string{"CreationTimestamp", "ResourceVersion", "UID"}, strings.TrimPrefix(node.Sel.Name, "Get")) {
			return at.With(node.X)
		}
		if named.Package == "time" || flow.IsType(at.With(node.X).Type(), kubeapi.MetaV1, "Time") {
			return s.storedStateOf(at.With(node.X))
		}
	}
	return flow.Expr{}
}

// isReconciledObject reports whether an origin is the read of the object that a reconcile request names.
func (s *scanner) isReconciledObject(origin flow.Value) bool {
	access, isRead := s.ClusterAccess(origin.At)
	if !isRead || access.Object.Node == nil || !sameTypes(s.Eval(access.Object), flow.Set{origin}) {
		return false
	}
	return slices.ContainsFunc(origin.At.Node.(*ast.CallExpr).Args, func(argument ast.Expr) bool {
		key, ok := s.Definition(origin.At.With(argument)).Node.(*ast.SelectorExpr)
		return ok && flow.IsType(origin.At.With(key.X).Type(), kubeapi.ReconcilePackage, "Request")
	})
}

// createsWith reports whether the program, elsewhere, may create that kind with that reference already on it.
func createsWith(all []sent, except flow.Expr, dependent schema.GroupKind, added addition) bool {
	return slices.ContainsFunc(all, func(other sent) bool {
		isKind := len(other.dependents) == 0 ||
			slices.ContainsFunc(other.dependents, func(kind flow.Value) bool { return kubeapi.GVKOf(kind.Identity).GroupKind() == dependent })
		return other.at != except && isKind && slices.Contains(other.added, added) && (len(other.writes) == 0 || other.isCreated())
	})
}
