package ownerscan

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/markers"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
)

// change is what one attachment does to its dependent.
type change struct {
	attachment
	dependents flow.Set
	// added are the owners that it puts on.
	added []addition
	// copies are the references that it takes from objects.
	copies flow.Set
	// built is set when some reference does not come from an object.
	built bool
}

type addition struct {
	owner    schema.GroupKind
	blocking bool
}

// examine records the references that an attachment sets.
func (s *scanner) examine(attached attachment) change {
	made := change{attachment: attached}
	if attached.setter.Removes {
		return made
	}
	made.dependents = s.filterByFieldGuards(s.Eval(attached.dependent).FlatMap(s.KindOf).Filter(isKnownKind), attached.at)
	guarded := func(values flow.Set) flow.Set { return s.Guard(values, attached.at.Frame, attached.at.Node) }
	later := func(flags flow.Set) flow.Set {
		if s.cover(flags); flags.Has(kubeapi.ExistingRefs) {
			return flags
		}
		return s.flagWhenSent(attached, flags)
	}
	if attached.references == nil {
		owner := attached.at.With(attached.at.Node.(*ast.CallExpr).Args[0])
		owners := s.Eval(owner)
		if s.isNeverSet(owner, owners) {
			owners = nil
		}
		kinds := guarded(s.withDependent(attached, owners).FlatMap(s.KindOf)).Via(attached.at, "made the owner by", attached.setterName)
		s.recordReference(&made, reference{kinds: kinds, flags: later(s.setterFlags(attached))})
		return made
	}
	values := attached.references()
	s.cover(values.FlatMap(s.Origins))
	references := s.builtByHand(guarded(s.withDependent(attached, values)))
	for _, ref := range references {
		if s.standsInForController(ref, references) {
			continue
		}
		ref.kinds, ref.flags = ref.kinds.Via(attached.at, "set on the dependent", ""), later(ref.flags)
		s.recordReference(&made, ref)
	}
	return made
}

// withDependent drops the values that only come with a nil dependent, where the code or a caller on their way tests for one.
func (s *scanner) withDependent(attached attachment, values flow.Set) flow.Set {
	if !s.isTestedForNil(attached.at, attached.dependent) && !s.callerTestsForNil(attached.dependent, values) {
		return values
	}
	origins, kept := s.Eval(attached.dependent).FlatMap(s.Origins), slices.Clone(values)
	for i, v := range values {
		comesWith := func(isNil bool) bool {
			return slices.ContainsFunc(origins, func(origin flow.Value) bool {
				return origin.IsNone() == isNil && flow.Compatible(origin.Trail, v.Trail)
			})
		}
		if comesWith(true) && !comesWith(false) {
			kept[i].Identity = flow.Identity{Class: flow.Dead}
		}
	}
	return kept
}

func (s *scanner) isTestedForNil(at, value flow.Expr) bool {
	return slices.ContainsFunc(s.NotNil(at.Frame, at.Node), func(tested flow.Expr) bool { return s.SamePlace(tested, value) })
}

// callerTestsForNil reports whether the call that brings one of several owners has tested an argument of the dependent's type.
func (s *scanner) callerTestsForNil(dependent flow.Expr, owners flow.Set) bool {
	return len(owners) > 1 && slices.ContainsFunc(owners[0].Trail.Steps(), func(step flow.Step) bool {
		call, ok := step.Node.(*ast.CallExpr)
		return ok && slices.ContainsFunc(call.Args, func(node ast.Expr) bool {
			argument := flow.Expr{Node: node, Frame: step.Frame}
			return types.Identical(argument.Type(), dependent.Type()) && s.isTestedForNil(argument, argument)
		})
	})
}

// cover notes the places that some values passed, which therefore need no look of their own.
func (s *scanner) cover(values flow.Set) {
	var all *flow.Trail
	for _, v := range values {
		s.covered[v.At.Node], all = true, all.Then(v.Trail)
	}
	for _, step := range all.AllSteps() {
		s.covered[step.Node] = true
	}
}

// isNeverSet reports whether an owner is only seen to be a zero value, in code
// that does not expect one. Then something sets it that was not followed.
func (s *scanner) isNeverSet(owner flow.Expr, values flow.Set) bool {
	return !slices.ContainsFunc(values, func(v flow.Value) bool { return v.Class != flow.Unset }) &&
		!s.isTestedForNil(owner, owner)
}

// standsInForController reports whether a reference names a Pod only in place
// of that Pod's controller, should it have none. A deployed Pod has one, so the
// owner is unresolved, and a rule for Pods would be excess.
func (s *scanner) standsInForController(ref reference, all []reference) bool {
	pod := schema.GroupKind{Kind: "Pod"}
	isPod := func(kind flow.Value) bool {
		return kind.Class == kubeapi.GVK && kubeapi.GVKOf(kind.Identity).GroupKind() == pod
	}
	return len(ref.kinds) == 1 && isPod(ref.kinds[0]) && slices.ContainsFunc(all, func(other reference) bool {
		return slices.ContainsFunc(other.kinds, func(held flow.Value) bool {
			return held.Class == kubeapi.ExistingRefs && s.Callee(held.At).Is(kubeapi.MetaV1, "GetControllerOf") &&
				!flow.Compatible(held.Trail, ref.kinds[0].Trail) && slices.ContainsFunc(s.KindOf(*held.Of), isPod)
		})
	})
}

// builtByHand reads the parts of each reference where it was last changed.
func (s *scanner) builtByHand(values flow.Set) []reference {
	var references []reference
	for _, value := range values.FlatMap(func(v flow.Identity) flow.Set { return s.Unfold(v, "APIVersion", "Kind", kubeapi.BlockFlag) }) {
		one := flow.Set{value}
		references = append(references, reference{
			kinds: one.FlatMap(s.referenceKinds), flags: s.Fields(one, kubeapi.BlockFlag), origins: one.FlatMap(s.Origins), byHand: true,
		})
	}
	return references
}

func (s *scanner) referenceKinds(reference flow.Identity) flow.Set {
	if reference.Class == flow.Unknown {
		reference.Type = nil
	}
	return s.KindOf(reference)
}

func isKnownKind(v flow.Identity) bool { return kubeapi.Resolved(v) && kubeapi.GVKOf(v).Kind != "" }

// reference is the possible parts of the references at one place.
type reference struct {
	kinds, flags flow.Set
	// origins are the places where it may be built.
	origins flow.Set
	byHand  bool
}

func (s *scanner) recordReference(made *change, ref reference) {
	s.cover(slices.Concat(ref.flags, ref.origins))
	if len(ref.flags) == 0 {
		// A flag whose trace is lost may be set.
		ref.flags = flow.Set{{Class: flow.Unknown}}
	}
	if len(ref.kinds) == 0 && slices.ContainsFunc(ref.flags, blocks) {
		s.unresolved(made.at, nil, "no value is seen to reach it")
	}
	flow.Pair(ref.kinds, ref.flags, func(kind, flag flow.Value) {
		if kind.IsNone() {
			return
		}
		site := ref.site(made.at, kind.Trail.Given(flag.Trail))
		kind.Trail = s.Anchored(site, kind.Trail)
		if marked[markers.Ignore](s, site, kind.Trail) {
			return
		}
		if kind.Class == kubeapi.ExistingRefs && flag.Class == kubeapi.ExistingRefs {
			made.copies = append(made.copies, kind)
			return
		}
		made.built = true
		switch {
		case isKnownKind(kind.Identity) && kubeapi.GVKOf(kind.Identity).GroupVersion().Empty():
			s.reportNoAPIVersion(site, kind)
		case isKnownKind(kind.Identity):
			made.added = append(made.added, addition{kubeapi.GVKOf(kind.Identity).GroupKind(), blocks(flag)})
			s.record(site, kind, flag, made.dependents)
			if ref.byHand {
				s.checkTypeMeta(site, kind, ref.kinds)
			}
		case blocks(flag) && kind.Class == flow.Unknown && flag.Class == flow.Unknown:
			s.unresolvedAs(made.severity(), site, kind.Trail, whyUnknown(kind))
		case blocks(flag):
			s.unresolved(site, kind.Trail, whyUnknown(kind))
		}
	})
}

// blocks counts a flag that is known only at run time as set, since it may be.
func blocks(flag flow.Value) bool {
	return flag.Class == flow.Bool && flag.Truth || flag.Class == flow.Uncalled || flag.Class == flow.Unknown || flag.Class == kubeapi.ExistingRefs
}

// site returns where a reference is built, or else where it is attached.
func (r reference) site(attached flow.Expr, trail *flow.Trail) flow.Expr {
	for _, origin := range r.origins {
		if origin.Class == flow.Allocation && flow.Compatible(origin.Trail, trail) {
			return origin.At
		}
	}
	return attached
}

func whyUnknown(kind flow.Value) string {
	switch {
	case kind.Class == kubeapi.ExistingRefs:
		return "its kind is copied from another reference"
	case kind.Class == kubeapi.GVK && kubeapi.GVKOf(kind.Identity).Kind == "":
		return "no kind is seen to be set, and its type is in no scheme"
	case kind.Class == kubeapi.GVK && !strings.Contains(kubeapi.GVKOf(kind.Identity).Kind, flow.Hole):
		return fmt.Sprintf("the group of its kind, %s, is known only at run time", kubeapi.GVKOf(kind.Identity).Kind)
	case kind.Class == flow.Unknown && kind.Text != "":
		return "it is " + kind.Text
	}
	return "its kind is known only at run time"
}

func (s *scanner) record(site flow.Expr, kind, flag flow.Value, dependents flow.Set) {
	ownership := model.Ownership{Owner: kubeapi.WithoutHoles(kubeapi.GVKOf(kind.Identity)), Blocking: blocks(flag), Spelled: true, Evidence: s.Evidence(site, kind.Trail)}
	if kind.Of != nil && kind.Of.Type != nil {
		registered, _ := s.TypeKind(kind.Of.Type)
		ownership.Spelled = registered != kubeapi.GVKOf(kind.Identity)
		if declared, ok := s.noteType(kind.Of.Type); ok {
			ownership.Chain = slices.Insert(ownership.Chain, 0, model.Step{Position: declared, Note: "the owner's type, " + kubeapi.GVKOf(kind.Identity).Kind})
		}
	}
	if flag.Class != flow.Bool && ownership.Blocking {
		ownership.Chain = append(ownership.Chain, model.Step{Position: ownership.Site, Note: "whether it blocks is decided at run time, so it may"})
	}
	for _, dependent := range dependents {
		if flow.Compatible(dependent.Trail, kind.Trail) {
			ownership.Dependents = union(ownership.Dependents, []schema.GroupVersionKind{s.noteKind(dependent.Identity)})
		}
	}
	if _, known := s.blocking[site.Node]; ownership.Blocking && !known {
		s.blocking[site.Node] = true
	}
	if ownership.Blocking {
		ownership.Evidence = s.addCondition(ownership.Evidence, site, kind.Trail)
	}
	s.source.Ownerships = append(s.source.Ownerships, ownership)
}

// addCondition returns evidence with the programs that can reach site, and the disjunction of their conditions.
func (s *scanner) addCondition(evidence model.Evidence, site flow.Expr, trail *flow.Trail) model.Evidence {
	groups := s.conditions.SplitEvidence(evidence, func(program *pathcond.Program) model.Condition { return program.ComputeCondition(site, trail) })
	evidence.When = model.Never()
	if len(groups) > 0 {
		evidence.Programs = nil
	}
	for _, group := range groups {
		evidence.Programs, evidence.When = union(evidence.Programs, group.Programs), evidence.When.Or(group.When)
	}
	return evidence
}

func (s *scanner) unresolved(site flow.Expr, trail *flow.Trail, why string) {
	s.unresolvedAs(model.Error, site, trail, why)
}

func (s *scanner) unresolvedAs(severity model.Severity, site flow.Expr, trail *flow.Trail, why string) {
	trail = s.Anchored(site, trail)
	if marked[markers.Ignore](s, site, trail) {
		return
	}
	s.blocking[site.Node] = false
	if marked[markers.Owner](s, site, trail) {
		return
	}
	evidence := s.Evidence(site, trail)
	finding := codes.UnresolvedOwner.At(evidence.Site, "cannot tell the owner of a reference that may block: "+why,
		"Name each owner with this marker above the statement, or above any statement of the chain. "+
			`If the operator never sends the reference, write // +ownerrbac:ignore:reason="…" instead.`)
	finding.Severity = severity
	finding.Paste = "// +ownerrbac:owner:group=GROUP,kind=KIND\n"
	s.report(finding, evidence)
}
