package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// The server skips the escalation check of a role or a binding if a write changes only its finalizers and owner references.

var (
	ownershipKeys = []string{"finalizers", kubeapi.ReferencesKey, "resourceVersion", "uid"}
	// ownershipFields also lists the fields that an update cannot change.
	ownershipFields = []string{"Finalizers", "OwnerReferences", "Name", "Namespace", "DeletionTimestamp"}
	// ownershipCalls are the modelled functions and methods that change nothing else of an object. So do all getters.
	ownershipCalls = slices.Concat(kubeapi.SetterNames(), []string{
		"AddFinalizer", "RemoveFinalizer", "ContainsFinalizer", "SetFinalizers", "SetOwnerReferences", "IsControlledBy",
		"Update", "Patch", "MergeFrom", "MergeFromWithOptions", "StrategicMergeFrom", "DeepCopy", "ObjectKeyFromObject",
	})
)

// changesOnlyOwnership reports whether a write is seen to change nothing but finalizers and owner references.
func (s *scanner) changesOnlyOwnership(w writtenObject) bool {
	switch {
	case w.isCreate() || w.call.Node == nil:
		return false
	case w.manifest != nil:
		return w.isPatch && !w.manifest.isPartial && isOwnershipPatch(w.manifest.Node)
	}
	object := kubeapi.ObjectArgument(w.call)
	return object.Node != nil && s.isOnlyReadAndAdopted(object, w.value)
}

func isOwnershipPatch(patch *yaml.Node) bool {
	if patch.Kind == yaml.SequenceNode {
		return !slices.ContainsFunc(yamldoc.Items(patch), func(operation *yaml.Node) bool {
			path := strings.Split(yamldoc.Text(operation, "path"), "/")
			isOwnership := len(path) > 2 && path[1] == "metadata" && slices.Contains(ownershipKeys, path[2])
			return !isOwnership && yamldoc.Text(operation, "op") != "test"
		})
	}
	metadata := yamldoc.Entries(yamldoc.Lookup(patch, "metadata"))
	return len(yamldoc.Entries(patch)) == 1 && len(metadata) > 0 &&
		!slices.ContainsFunc(metadata, func(entry yamldoc.Entry) bool { return !slices.Contains(ownershipKeys, entry.Key.Value) })
}

// isOnlyReadAndAdopted reports whether argument is a local variable that its function reads from the cluster, and of which
// it then changes only the ownership. value is what reaches argument.
func (s *scanner) isOnlyReadAndAdopted(argument flow.Expr, value flow.Value) bool {
	if address, ok := argument.Node.(*ast.UnaryExpr); ok {
		argument = argument.With(address.X)
	}
	name, _ := argument.Node.(*ast.Ident)
	variable, isVariable := argument.Frame.Info().Uses[name].(*types.Var)
	if !isVariable || variable.Kind() != types.LocalVar {
		return false
	}
	origins := s.Origins(value.Identity)
	if !slices.ContainsFunc(origins, func(origin flow.Value) bool { return s.isClusterRead(origin.Identity) }) ||
		slices.ContainsFunc(origins, func(origin flow.Value) bool {
			return origin.At.Node == nil || origin.At.Frame.Function != argument.Frame.Function
		}) {
		return false
	}
	body := argument.Frame.Function.Body
	for node := range ast.Preorder(body.Syntax) {
		if use, ok := node.(*ast.Ident); ok && body.Info.Uses[use] == variable && !s.isOwnershipUse(s.ExprAt(body, use)) {
			return false
		}
	}
	return true
}

// isOwnershipUse reports whether an expression for an object is used only to read it or to change its ownership.
func (s *scanner) isOwnershipUse(use flow.Expr) bool {
	isOwnershipCall := func(call flow.Expr) bool {
		callee := s.Callee(call)
		return callee.Platform && (slices.Contains(ownershipCalls, callee.Name) ||
			strings.HasPrefix(callee.Name, "Get") && callee.Name != "GetLabels" && callee.Name != "GetAnnotations")
	}
	switch parent := use.Frame.Parent(use.Node).(type) {
	case *ast.UnaryExpr:
		return s.isOwnershipUse(use.With(parent))
	case *ast.CallExpr:
		return isOwnershipCall(use.With(parent))
	case *ast.BinaryExpr:
		return true
	case *ast.SelectorExpr:
		if call := flow.EnclosingCall(use.With(parent)); call.Node != nil {
			return isOwnershipCall(call)
		}
		if parent.Sel.Name == "ObjectMeta" {
			return s.isOwnershipUse(use.With(parent))
		}
		return slices.Contains(ownershipFields, parent.Sel.Name)
	}
	return false
}
