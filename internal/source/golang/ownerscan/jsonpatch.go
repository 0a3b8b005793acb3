package ownerscan

import (
	"go/ast"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// A JSON patch can set the flag of a reference that is already in the cluster, whose owner the source does not name.

var (
	// flagPath matches a constant that is the end of the flag's path, and flagPathInText that path inside a serialised patch.
	flagPath       = regexp.MustCompile(`^[^"'\s]*/` + kubeapi.BlockKey + `$`)
	flagPathInText = regexp.MustCompile(`/` + kubeapi.BlockKey + `(\\?["']|\s)`)
	// harmlessOperations store no value at their path.
	harmlessOperations = []string{"remove", "test"}
)

// examineFlagPatches reports the operations of JSON patches, built as structs or maps, that may make a reference blocking.
func (s *scanner) examineFlagPatches() {
	for path := range s.constants(kubeapi.BlockKey, flagPath.MatchString) {
		if isInHelperLibrary(path) {
			continue
		}
		if operation := findEnclosingLiteral(path); operation.Node == nil || s.maySetFlag(operation) {
			s.unresolved(path, nil, "a JSON patch sets the flag of a reference that is already on the object")
		}
	}
}

// findEnclosingLiteral returns the innermost composite literal around an expression, within its statement.
func findEnclosingLiteral(at flow.Expr) flow.Expr {
	for _, outer := range at.Frame.Around(at.Node) {
		switch outer := outer.(type) {
		case *ast.CompositeLit:
			return at.With(outer)
		case ast.Stmt:
			return flow.Expr{}
		}
	}
	return flow.Expr{}
}

func (s *scanner) maySetFlag(operation flow.Expr) bool {
	if name := flow.LiteralValue(operation, "op"); name != nil && slices.Contains(harmlessOperations, operation.With(name).Constant()) {
		return false
	}
	value := flow.LiteralValue(operation, "value")
	return value == nil || slices.ContainsFunc(s.Eval(operation.With(value)), func(flag flow.Value) bool {
		return blocks(flag) || flag.Class == flow.Text && !notSet.MatchString(flag.Text)
	})
}
