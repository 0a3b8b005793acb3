package ownerscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// This file holds the proofs that a reference, or a change of references, reaches no request.

// comparisonPackages hold functions that compare or search their arguments. Those with a boolean or integer result keep none.
var comparisonPackages = []string{"reflect", "slices", "maps", "k8s.io/apimachinery", "github.com/google/go-cmp"}

// loggingPackages hold functions that only print their arguments, if they have no result.
var loggingPackages = []string{"log", "github.com/go-logr/logr", "k8s.io/klog", "go.uber.org/zap", "github.com/sirupsen/logrus"}

// isInspection reports whether a call only compares or logs its arguments.
func (s *scanner) isInspection(call flow.Expr) bool {
	callee := s.Callee(call)
	isIn := func(packages []string) bool {
		return slices.ContainsFunc(packages, func(path string) bool { return project.Inside(callee.Package, path) })
	}
	switch result := call.Type().(type) {
	case *types.Basic:
		isDiff := callee.Name == "Diff" && result.Info()&types.IsString != 0
		return isIn(comparisonPackages) && (result.Info()&(types.IsBoolean|types.IsInteger) != 0 || isDiff)
	case *types.Tuple:
		return isIn(loggingPackages) && result.Len() == 0 || callee.Package == "fmt" && strings.HasPrefix(callee.Name, "Print")
	}
	return false
}

// isMetadataOnly reports whether an expression is metadata or a template that embeds it, and so is no object that a client can send.
func isMetadataOnly(t types.Type) bool {
	if _, isStruct := flow.Deref(t).Underlying().(*types.Struct); !isStruct || flow.InPackage(t, kubeapi.Unstructured) {
		return false
	}
	metadata, _, _ := types.LookupFieldOrMethod(t, true, nil, "ObjectMeta")
	kindAccessor, _, _ := types.LookupFieldOrMethod(t, true, nil, "GetObjectKind")
	return (metadata != nil || flow.IsType(t, kubeapi.MetaV1, "ObjectMeta")) && kindAccessor == nil
}

// isTemplate reports whether an object is a template inside another's spec. The server does not check the references of a template.
func (s *scanner) isTemplate(object flow.Identity) bool {
	if object.Type == nil {
		return false
	}
	_, isKind := s.TypeKind(object.Type)
	return !isKind && s.IsTemplateType(object.Type)
}

// isEarlierCopy reports whether an object is a deep copy that the changing function took before the change, and that
// is not given the changed references afterwards.
func (w *writeSearch) isEarlierCopy(object flow.Set) bool {
	copies := w.Locations(object).Filter(func(location flow.Identity) bool { return !location.IsFilled() })
	isEarlier := func(location flow.Value) bool {
		return strings.HasPrefix(w.Callee(location.At).Name, "DeepCopy") && (precedes(location.At, w.change) || precedes(location.At, w.cause))
	}
	if len(copies) == 0 || slices.ContainsFunc(copies, func(location flow.Value) bool { return !isEarlier(location) }) {
		return false
	}
	if overlap(w.Locations(w.objects), copies) {
		return false
	}
	mayMerge := slices.ContainsFunc(object.FlatMap(w.Origins), func(origin flow.Value) bool {
		_, isRead := w.ClusterAccess(origin.At)
		return origin.IsFilled() && !isRead
	})
	return !mayMerge && !slices.ContainsFunc(slices.Concat(w.attached, w.metadataCopies()), func(other attachment) bool {
		return overlap(w.Locations(w.Eval(other.dependent)), copies)
	})
}

// precedes reports whether first is in the same function as second, and cannot run after it there.
func precedes(first, second flow.Expr) bool {
	if first.Frame.Function != second.Frame.Function {
		return false
	}
	runsAfter := false
	second.Frame.Function.Graph().From(second.Node.Pos(), func(statement ast.Node) bool {
		runsAfter = runsAfter || statement.Pos() <= first.Node.Pos() && first.Node.Pos() < statement.End()
		return !runsAfter
	})
	return !runsAfter
}

// serialisedCopy is a copy of an object's references into metadata that belongs to no object.
type serialisedCopy struct {
	change sent
	at     flow.Expr
	trail  *flow.Trail
}

// isOnlySerialised reports whether a change is made to new metadata that no client call is seen to send.
func (s *scanner) isOnlySerialised(one sent) bool {
	isClientCall := func(write clusterWrite) bool { return write.call != write.cause }
	isOther := func(origin flow.Value) bool { return origin.Class != flow.Allocation || !isMetadataOnly(origin.Type) }
	return !slices.ContainsFunc(one.writes, isClientCall) && len(one.origins()) > 0 && !slices.ContainsFunc(one.origins(), isOther)
}

// reportSerialisedCopies reports each such copy as an error if its metadata is among the patched documents. Otherwise it is
// a warning, because the encoded bytes can still reach a request on a path that is not followed.
func (s *scanner) reportSerialisedCopies(patched flow.Set) {
	for _, copied := range s.serialisedCopies {
		severity := model.Warning
		if overlap(copied.change.origins(), patched) {
			severity = copied.change.severity()
		}
		s.unresolvedAs(severity, copied.at, copied.trail, copiedReason)
	}
}
