package flow

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/cfg"
)

// Graph is a function's control flow.
type Graph struct {
	blocks       []*cfg.Block
	predecessors map[*cfg.Block][]*cfg.Block
}

// Graph returns the function's control flow. That of package-level variables is empty.
func (f *Function) Graph() *Graph {
	if f.graph != nil {
		return f.graph
	}
	f.graph = &Graph{predecessors: map[*cfg.Block][]*cfg.Block{}}
	if f.block != nil {
		f.graph.blocks = cfg.New(f.block, mayReturn).Blocks
	}
	for _, block := range f.graph.blocks {
		for _, next := range block.Succs {
			if block.Live {
				f.graph.predecessors[next] = append(f.graph.predecessors[next], block)
			}
		}
	}
	return f.graph
}

func mayReturn(call *ast.CallExpr) bool {
	name, ok := call.Fun.(*ast.Ident)
	return !ok || name.Name != "panic"
}

func (g *Graph) locate(pos token.Pos) (*cfg.Block, int) {
	for _, block := range g.blocks {
		for i, node := range block.Nodes {
			if contains(node, pos) {
				return block, i
			}
		}
	}
	return nil, 0
}

// before visits what can run before pos, going back along each path until
// visit returns false. It reports whether a path reached the function's start.
// With no position it starts from the function's ends.
func (g *Graph) before(pos token.Pos, visit func(ast.Node) bool) (reachedStart bool) {
	seen := map[*cfg.Block]bool{}
	var walk func(*cfg.Block, int)
	walk = func(block *cfg.Block, end int) {
		for i := end - 1; i >= 0; i-- {
			if !visit(block.Nodes[i]) {
				return
			}
		}
		reachedStart = reachedStart || block.Index == 0
		for _, previous := range g.predecessors[block] {
			if !seen[previous] {
				seen[previous] = true
				walk(previous, len(previous.Nodes))
			}
		}
	}
	if block, index := g.locate(pos); block != nil {
		walk(block, index)
		return reachedStart
	}
	for _, block := range g.blocks {
		if block.Live && len(block.Succs) == 0 {
			walk(block, len(block.Nodes))
		}
	}
	return reachedStart || len(g.blocks) == 0
}

// From visits the statement at pos and what can run after it, along each path
// until visit returns false. It reports whether a path left the function.
// With no position it starts at the function's start.
func (g *Graph) From(pos token.Pos, visit func(ast.Node) bool) (left bool) {
	if len(g.blocks) == 0 {
		return true
	}
	seen := map[*cfg.Block]bool{}
	var walk func(*cfg.Block, int)
	walk = func(block *cfg.Block, start int) {
		for _, node := range block.Nodes[start:] {
			if !visit(node) {
				return
			}
		}
		left = left || len(block.Succs) == 0
		for _, next := range block.Succs {
			if !seen[next] {
				seen[next] = true
				walk(next, 0)
			}
		}
	}
	block, index := g.locate(pos)
	if block == nil {
		block = g.blocks[0]
	}
	walk(block, index)
	return left
}
