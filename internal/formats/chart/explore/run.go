package explore

import (
	"fmt"
	"strconv"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// The limits on one run.
const (
	maxSteps = 500_000
	maxDepth = 200
)

// run is one pass over a template in one world.
type run struct {
	search *search
	world  world
	// paths names the tables of the values, and dicts holds what templates put in their own.
	paths map[tableID]string
	dicts map[tableID]map[string]value
	// writes holds what went into each table after it was made.
	writes map[tableID]value
	// route lists the arms that enclose the current node, and missed the ways into those not taken.
	route  []arm
	missed map[arm][]world
	steps  int
	// isShortCircuited is set within an operand of `and` or `or` that Helm would not evaluate.
	isShortCircuited bool
	// uses and outcome are kept only in a search for access.
	uses    map[string]use
	outcome *outcome
}

// frame is one call of a template.
type frame struct {
	*run
	name string
	// source is the name of the template file that contains the definition.
	source string
	// caller is nil for the template that Helm runs, and callNode is the call in it.
	caller   *frame
	callNode parse.Node
	// site tells this call from others of the same template.
	site      string
	depth     int
	dot       value
	variables []variable
	out       *output
}

type variable struct {
	name  string
	value value
}

// jump is how a list of nodes ends.
type jump int

const (
	onward jump = iota
	nextItem
	leaveLoop
)

func newRun(s *search, assumed world, context chart.Values) *run {
	r := &run{
		search: s, world: assumed, missed: map[arm][]world{},
		paths: map[tableID]string{}, dicts: map[tableID]map[string]value{}, writes: map[tableID]value{},
	}
	if s.library.forAccess {
		r.uses, r.outcome = map[string]use{}, &outcome{pieces: map[*parse.TextNode]bool{}}
	}
	for key, path := range map[string]string{valuesRoot: valuesPath(s.part), releaseRoot: releaseRoot} {
		if table, ok := asTable(context[key]); ok {
			r.paths[idOf(table)] = path
		}
	}
	return r
}

func (r *run) exhausted() bool { return r.steps > maxSteps }

func (r *run) file(tree *parse.Tree, context chart.Values) string {
	return r.call(tree, frame{dot: value{data: context}}).data.(string)
}

// call runs tree in the frame f, of which the caller sets the dot and the call site.
func (r *run) call(tree *parse.Tree, f frame) value {
	f.run, f.name, f.source, f.variables = r, tree.Name, tree.ParseName, []variable{{"$", f.dot}}
	library := r.search.library
	f.out = &output{header: library.header, forAccess: library.forAccess, withRefinements: library.withRefinements}
	f.list(tree.Root)
	return derived(string(f.out.text), f.out.inputs)
}

// include runs a named template. An assumption can turn a recursion's end away,
// so going too deep is no error.
func (f *frame) include(name string, dot value, at parse.Node) value {
	tree := f.search.library.trees[name]
	if tree == nil || f.depth == maxDepth {
		return unknown()
	}
	return f.call(tree, frame{dot: dot, site: f.siteOf(at), depth: f.depth + 1, caller: f, callNode: at})
}

func (f *frame) siteOf(node parse.Node) string {
	return f.site + "/" + strconv.Itoa(int(node.Position()))
}

func (f *frame) list(list *parse.ListNode) jump {
	if list == nil {
		return onward
	}
	for _, node := range list.Nodes {
		if f.steps++; f.exhausted() {
			return leaveLoop
		}
		if how := f.statement(node); how != onward {
			return how
		}
	}
	return onward
}

func (f *frame) statement(node parse.Node) jump {
	switch node := node.(type) {
	case *parse.TextNode:
		if f.out.write(node.Text); f.outcome != nil {
			f.outcome.pieces[node] = true
		}
	case *parse.ActionNode:
		result := f.pipeline(node.Pipe)
		if len(node.Pipe.Decl) == 0 {
			f.print(result, node)
		}
	case *parse.TemplateNode:
		f.print(f.include(node.Name, f.pipeline(node.Pipe), node), node)
	case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
		return f.branch(chart.Branch(node))
	case *parse.ContinueNode:
		return nextItem
	case *parse.BreakNode:
		return leaveLoop
	}
	return onward
}

func (f *frame) print(v value, at parse.Node) {
	if v.opaque && !f.out.forAccess {
		v = f.varyOpaque(v, at)
	}
	var text []byte
	if v.data != nil {
		text = fmt.Append(nil, v.data)
	}
	f.influence(v, at, text)
	f.note(v, asText)
	f.out.write(text)
}

// varyOpaque adds a lead that prints a placeholder for an opaque value, where that is a kind or a part of a rule.
func (f *frame) varyOpaque(v value, at parse.Node) value {
	f.out.inputs.opaque = true
	if !f.out.isInKindOrGrant() {
		return v
	}
	subject := "print " + f.siteOf(at)
	if assumed, ok := f.world.lookup(subject); ok {
		return value{data: assumed, free: true}
	}
	way := assumption{subject: subject, data: placeholder(""), words: "another result of `" + expressionText(v.source) + "`", vague: true}
	v.leads = joinLeads(v.leads, []*lead{{site: f.siteOf(at), ways: []world{{way}}}})
	return v
}

// influence notes that the output depends on a value from here on. Whether that
// matters in an included template is for its caller to say. text is what is about to be printed.
func (f *frame) influence(v value, at parse.Node, text []byte) {
	f.out.inputs.free = f.out.inputs.free || v.free
	switch {
	case len(v.leads) == 0 || !f.out.decisive(text) && !f.affectsGrant(at):
	case f.depth > 0:
		f.out.inputs.dependOn(v)
	case f.search.template.Manifest:
		header := f.siteOf(at) + f.out.heading.String()
		if branch := chart.Branch(at); !ruleField.Match(text) && (branch == nil || !f.search.library.traitsOf(branch).hasRuleField) {
			header += f.out.getPrecedingRuleFields()
		}
		for _, l := range v.leads {
			if !f.out.forAccess || chart.Branch(at) != nil || f.out.worthFollowing(l, v) {
				f.search.follow(f.run, l, header)
			}
		}
	}
}

func (f *frame) bind(pipe *parse.PipeNode, v value) {
	for _, name := range pipe.Decl {
		f.assign(name, v, pipe.IsAssign)
	}
}

func (f *frame) assign(name *parse.VariableNode, v value, existing bool) {
	if held := f.variable(name.Ident[0]); existing && held != nil {
		*held = v
		return
	}
	f.variables = append(f.variables, variable{name.Ident[0], v})
}

func (f *frame) variable(name string) *value {
	for i := len(f.variables) - 1; i >= 0; i-- {
		if f.variables[i].name == name {
			return &f.variables[i].value
		}
	}
	return nil
}
