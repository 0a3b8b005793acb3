package explore

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Lookup is a call of lookup with one set of arguments. [OpenValue] recognizes those that are not known.
type Lookup struct {
	chart.LookupCall
	Position model.Position
	// Conditions are the assumptions under which the call has these arguments. The given values need none.
	Conditions []string
	distance   int
}

// unknownCondition stands for a condition that no assumption is known to satisfy.
var unknownCondition = assumption{subject: "unknown condition", words: "a condition of the chart", vague: true}

// The indexes of the arguments of lookup.
const (
	apiVersionIndex = iota
	kindIndex
	namespaceIndex
	nameIndex
	lookupArgumentCount
)

func newLookup(arguments [lookupArgumentCount]string, position model.Position, assumed world) Lookup {
	return Lookup{
		APIVersion: arguments[apiVersionIndex], Kind: arguments[kindIndex], Namespace: arguments[namespaceIndex], Name: arguments[nameIndex],
		Position: position, Conditions: assumed.conditions(), distance: assumed.distance(),
	}
}

// evalLookup records a call, queues the worlds that change its arguments, and returns an empty result.
func (f *frame) evalLookup(node parse.Node, args []value) value {
	result := value{data: chart.Values{}, free: true, opaque: true}
	if f.out.forAccess || len(args) != lookupArgumentCount {
		return result
	}
	var arguments [lookupArgumentCount]string
	for index, arg := range args {
		arguments[index] = formatArgument(arg, index)
		for _, input := range arg.leads {
			f.search.follow(f.run, varyArgument(input, index), f.siteOf(node))
		}
	}
	assumed := f.world
	if f.isShortCircuited {
		assumed = assumed.with(world{unknownCondition})
	}
	position := f.findPosition(node)
	f.search.library.recordLookup(node, newLookup(arguments, position, assumed))
	for index, arg := range args {
		if arg.opaque && arguments[index] == fmt.Sprint(arg.data) {
			variant := arguments
			variant[index] = placeholder("")
			f.search.library.recordLookup(node, newLookup(variant, position, assumed.with(world{unknownCondition})))
		}
	}
	return result
}

// formatArgument returns a placeholder for a missing argument, and for a name that a user can change.
func formatArgument(arg value, index int) string {
	if arg.data == nil || index == nameIndex && arg.free && arg.data != "" {
		return placeholder(arg.path)
	}
	return fmt.Sprint(arg.data)
}

// varyArgument returns the lead to follow for an input of an argument. Of a name, only whether it is empty matters.
func varyArgument(input *lead, index int) *lead {
	if index != nameIndex || input.path == "" {
		return input
	}
	return &lead{site: input.site, ways: []world{{setValue(input.path, "")}, {setValue(input.path, placeholder(input.path))}}}
}

// recordLookup keeps, for each call site and set of arguments, the lookup with the fewest conditions.
func (l *library) recordLookup(node parse.Node, lookup Lookup) {
	index := slices.IndexFunc(l.lookups[node], func(other Lookup) bool {
		return other.LookupCall == lookup.LookupCall && other.Position == lookup.Position
	})
	if index < 0 {
		l.lookups[node] = append(l.lookups[node], lookup)
	} else if lookup.distance < l.lookups[node][index].distance {
		l.lookups[node][index] = lookup
	}
}

// noteLookup records whether node calls lookup, or is a string that does when tpl runs it.
func (l *library) noteLookup(node parse.Node) {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		l.hasLookup = l.hasLookup || node.Ident == "lookup"
	case *parse.StringNode:
		l.hasLookupInText = l.hasLookupInText || strings.Contains(node.Text, "lookup ")
	}
}

// findPosition returns the position of node, or that of the call of tpl whose text contains it.
func (f *frame) findPosition(node parse.Node) model.Position {
	if position, found := f.search.library.findPosition(f.source, node); found {
		return position
	}
	return f.caller.findPosition(f.callNode)
}

// findPosition returns the position of a node of the template file with the given name.
func (l *library) findPosition(source string, node parse.Node) (position model.Position, found bool) {
	file, found := l.files[source]
	if !found {
		return model.Position{}, false
	}
	return model.Position{File: file.Path, Line: 1 + strings.Count(file.Text[:node.Position()], "\n")}, true
}
