package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// Member names a part of an object: a field, or the elements or keys of a container.
type Member struct {
	Name string
	// Stored asks what the member really holds, where the model would tell what it should.
	Stored bool

	field *types.Var
	// key is the constant that a map is indexed with, if it is one.
	key string
	// ordered leaves out what is written under other names, for the asker has added that.
	ordered bool
}

// Key returns the constant text that a map is indexed with, if it is one.
func (m Member) Key() string {
	key, _ := strconv.Unquote(m.key)
	return key
}

// mayBeAt reports whether a map's entry can be the member. A named one is under its name in JSON.
func (m Member) mayBeAt(key string) bool {
	if m.Name == Element {
		return key == "" || m.key == "" || strings.EqualFold(key, m.key)
	}
	return key == "" || strings.EqualFold(key, strconv.Quote(m.Name))
}

const mapKey = "[key]"

// Fields returns the values of a named field of each value.
func (a *Analysis) Fields(values Set, name string) Set {
	return values.FlatMap(func(v Identity) Set {
		if field := a.findProjectedField(v, name); field != nil {
			return a.newProjection(v, field)
		}
		return a.Field(v, Member{Name: name})
	})
}

// Elements returns the values that the containers hold.
func (a *Analysis) Elements(containers Set) Set { return a.Fields(containers, Element) }

// Field returns the values of a member of one value.
func (a *Analysis) Field(v Identity, member Member) Set {
	switch v.Class {
	case Nil, Dead, Uncalled:
		return Single(v)
	case Unset:
		return selectZeroField(v, member)
	case Text, Bool, Func:
		return Single(Identity{Class: Unknown, Text: "computed at run time"})
	case Unknown, Object, Allocation:
	default:
		return a.model.Member(v, member)
	}
	if v.Type != nil && member.Name != Element && member.Name != mapKey {
		if field, indices := findField(v.Type, member); len(indices) > 1 {
			return a.SelectField(v, fieldPath(v.Type, indices)[0]).FlatMap(func(inner Identity) Set { return a.Field(inner, member) })
		} else if field != nil {
			member.Name, member.field = field.Name(), field.Origin()
		}
	}
	return a.solve(query{kind: queryField, subject: v, member: member}, func() Set { return a.field(v, member) })
}

func (a *Analysis) field(v Identity, member Member) Set {
	var derived Set
	if !v.isNamedProjection() {
		derived = a.model.Member(v, member)
	}
	if derived != nil && (v.Class != Allocation && !Is[*ast.CallExpr](v.At.Node) || v.Class == Unknown || a.model.Setters(v.Type, member) == nil) {
		return derived
	}
	if v.Class == Unknown {
		return a.unknownField(v, member)
	}
	usedEarlier := false
	earlier := func() Set {
		usedEarlier = true
		if v.Class == Allocation {
			return a.initialMember(v, member)
		}
		next := member
		_, copies := a.model.Copies(v.At)
		next.ordered = !copies && (!a.isCopied(v) || Is[*ast.CompositeLit](v.At.Node) && v.projected == nil)
		return a.memberSources(v, member).FlatMap(func(source Identity) Set { return a.Field(source, next) })
	}
	var values Set
	switch {
	case derived != nil:
		values, usedEarlier = derived, true
	case v.Class == Allocation:
		values = earlier()
	default:
		values = a.localField(v, member, earlier)
	}
	// The source of x.Embedded is a projection of x, for which the aliases have just been searched.
	selector, _ := v.At.Node.(*ast.SelectorExpr)
	isDelegated := usedEarlier && v.Class == Object && v.projected == nil && selector != nil && a.isPartSelector(v.At.Frame, selector)
	if member.ordered || isDelegated || !a.needsAliases(v, member, values) {
		return values
	}
	replaced := !usedEarlier
	others := a.aliased(v, member, func(homes Set) bool { return replaced || isMadeIn(v.At.Frame, homes) }).without(values)
	if replaced && len(others) > 0 {
		others = others.without(earlier())
	}
	if member.field != nil && values.Has(Unknown) && a.model.NeedsEveryWrite(v.Type, member) {
		others = append(others, a.findElementWrites(v, member.field)...)
	}
	return slices.Concat(values, others)
}

// needsAliases reports whether the writes under other names must be searched. The search is skipped where it can add nothing,
// because the values found in order already include an Unknown.
func (a *Analysis) needsAliases(v Identity, member Member, inOrder Set) bool {
	switch {
	case member.Stored:
		return false
	case !inOrder.Has(Unknown):
		return true
	}
	return a.isOwnField(member.field) && !a.model.IsData(v.Type, member) || a.model.NeedsEveryWrite(v.Type, member)
}

// isMadeIn reports whether an object is new in each activation, so that no earlier one can have changed it.
func isMadeIn(frame *Frame, homes Set) bool {
	return !slices.ContainsFunc(homes, func(home Value) bool {
		for maker := home.At.Frame; maker != nil; maker = maker.Call.Frame {
			if maker.Function.Body == frame.Function.Body {
				return false
			}
		}
		return true
	})
}

func (a *Analysis) unknownField(v Identity, member Member) Set {
	stored := a.storedAnywhere(member)
	if stored != nil && (!v.filled || !member.field.Exported() && a.Callee(v.At).Name != "" && !isConversion(v.At)) {
		return stored
	}
	v.Type = nil
	return append(stored, Value{Identity: v})
}

func (a *Analysis) memberSources(object Identity, member Member) Set {
	return a.Sources(object).Filter(func(source Identity) bool {
		return source.Class != Unknown || !a.model.Outlasts(object, source, member)
	})
}

// Unfold traces an object back to the places that make it or that last set one
// of the members. Reading the members there keeps them together.
func (a *Analysis) Unfold(v Identity, members ...string) Set {
	if v.Class != Object {
		return Single(v)
	}
	return a.solve(query{kind: queryUnfold, subject: v, member: Member{Name: strings.Join(members, ",")}}, func() Set {
		for _, name := range members {
			member := Member{Name: name}
			if field, _ := findField(v.Type, member); field != nil {
				member = memberOf(field)
			}
			local := a.localField(v, member, func() Set { return Single(unchanged) })
			if len(local) != 1 || local[0].Identity != unchanged || !v.isNamedProjection() && a.model.Member(v, member) != nil ||
				len(a.aliased(v, member, func(homes Set) bool { return isMadeIn(v.At.Frame, homes) })) > 0 {
				return Single(v)
			}
		}
		return a.memberSources(v, Member{Name: members[0]}).FlatMap(func(source Identity) Set { return a.Unfold(source, members...) })
	})
}

// SelectField is Field for a field that the type checker has found.
func (a *Analysis) SelectField(v Identity, field *types.Var) Set {
	if field.Embedded() && v.Class == Object && a.isConcrete(field.Type()) {
		return a.newProjection(v, field)
	}
	return a.Field(v, memberOf(field))
}

func memberOf(field *types.Var) Member { return Member{Name: field.Name(), field: field.Origin()} }

// initialMember returns what a member is given where its object is made.
func (a *Analysis) initialMember(object Identity, member Member) Set {
	at := object.At
	switch node := at.Node.(type) {
	case *ast.CompositeLit:
		if object.part == 0 || object.part == implicitLiteral {
			return a.evalLiteralMember(object, node, member)
		}
	case *ast.CallExpr:
		if object.part == variadicList && member.Name == Element {
			return a.listed(at, node.Args[min(object.index, len(node.Args)):])
		}
		if signature := a.parametric(a.Callee(at)); signature != nil && object.Type == nil && object.part == 0 {
			return a.parametricMember(at, signature, signature.Results().At(object.index).Type(), member)
		}
	}
	return zeroMember(object, member)
}

// zeroMember returns a member that is given no value. If it is a struct, writes to its own members must be able to name it.
func zeroMember(object Identity, member Member) Set {
	if member.Name == mapKey {
		return nil
	}
	if member.Name != Element {
		if member.field != nil && isByValue(member.field.Type()) {
			return Single(Identity{Class: Unset, At: object.At, variable: member.field})
		}
		return Single(Identity{Class: Unset})
	}
	if call, ok := object.At.Node.(*ast.CallExpr); object.Type == nil || IsMap(object.Type) || ok && (len(call.Args) < 2 || constantKey(object.At.Frame.Info(), call.Args[1]) == "0") {
		return nil
	}
	if _, element := contents(object.Type); element != nil && isByValue(element) {
		return Single(Identity{Class: Allocation, At: object.At, Type: element, part: zeroElement})
	}
	return nil
}

// Argument returns the values of one argument of a call, also if it is one of another call's results.
func (a *Analysis) Argument(call Expr, index int) Set {
	arguments := call.Node.(*ast.CallExpr).Args
	if len(arguments) == 1 {
		return a.result(call.With(arguments[0]), index)
	}
	return a.Eval(call.With(arguments[index]))
}

// Arguments returns the values of a call's variadic arguments, which start at an index.
func (a *Analysis) Arguments(at Expr, from int) Set {
	call := at.Node.(*ast.CallExpr)
	values := a.listed(at, call.Args[min(from, len(call.Args)):])
	if call.Ellipsis.IsValid() {
		return a.Elements(values)
	}
	return values
}

func (a *Analysis) listed(at Expr, elements []ast.Expr) Set {
	var values Set
	for _, node := range elements {
		values = append(values, a.Eval(at.With(node)).Then(choose(decision{at.Node.End(), at.Frame}, node.Pos(), len(elements)))...)
	}
	return values
}

func constantKey(info *types.Info, key ast.Expr) string {
	if value := info.Types[key].Value; value != nil {
		return value.ExactString()
	}
	return ""
}

// Origins returns where an object was made or came from outside. For an
// embedded field that is a part of its object, they are those of the object.
func (a *Analysis) Origins(v Identity) Set {
	if v.part == implicitLiteral && a.model.IsPart(v.Type) {
		return a.Origins(*v.Of)
	}
	if v.Class != Object {
		return Single(v)
	}
	return a.solve(query{kind: queryOrigins, subject: v}, func() Set {
		if v.projected != nil && a.model.IsPart(v.Type) {
			return a.Origins(*v.Of)
		}
		return a.Sources(v).FlatMap(a.Origins).FlatMap(func(origin Identity) Set {
			if origin.Class == Unknown && origin.Type == nil {
				origin.Type = v.Type
			}
			return Single(origin)
		})
	})
}

// Anew returns the member for a question about another object.
func (m Member) Anew() Member {
	m.ordered, m.field = false, nil
	return m
}
