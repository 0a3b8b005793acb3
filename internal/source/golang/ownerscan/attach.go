package ownerscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// firstOption is the index of a setter's first option.
const firstOption = 3

// attachment is a place where an object's references are set.
type attachment struct {
	at        flow.Expr
	dependent flow.Expr
	// references returns the references that are set. It is nil for a setter, which builds its own.
	references func() flow.Set
	setter     kubeapi.Setter
	setterName string
	// writesBack is set if the object is only given the list that its getter returned.
	writesBack bool
	// incidental is set where references mostly pass through, so that those which come from the cluster are only warned of.
	incidental bool
}

func (s *scanner) attachments() []attachment {
	var found []attachment
	for name := range s.SearchNames(kubeapi.SetterNames()...) {
		found = append(found, s.setterCalls(name)...)
	}
	for name := range s.SearchNames("OwnerReferences", "SetOwnerReferences", "WithOwnerReferences") {
		found = append(found, s.directAttachments(name)...)
	}
	for name := range s.SearchNames("OwnerReferences") {
		// After an attachment, such an edit only settles that reference's flag.
		if attached, ok := s.editInPlace(name); ok && !slices.ContainsFunc(found, func(other attachment) bool { return other.at.Frame == name.Frame }) {
			found = append(found, attached)
		}
	}
	for i := range found {
		found[i].dependent = aroundMetadata(found[i].dependent)
	}
	return slices.DeleteFunc(append(found, s.serialisedAttachments()...), func(attached attachment) bool { return isInHelperLibrary(attached.at) })
}

// isInHelperLibrary reports whether an expression is in one of Kubernetes' own libraries, which only move the references that they are given.
func isInHelperLibrary(at flow.Expr) bool { return at.Frame.Decl().Package().IsHelperLibrary() }

// aroundMetadata returns object for object.ObjectMeta, and else its argument.
func aroundMetadata(at flow.Expr) flow.Expr {
	if part, ok := at.Node.(*ast.SelectorExpr); ok && isObjectMeta(at) && part.Sel.Name == "ObjectMeta" {
		return at.With(part.X)
	}
	return at
}

// editInPlace recognises object.OwnerReferences[i].Field = … on an object that was read from the cluster.
func (s *scanner) editInPlace(name flow.Expr) (attachment, bool) {
	list, _ := name.Frame.Parent(name.Node).(*ast.SelectorExpr)
	entry, _ := name.Frame.Parent(list).(*ast.IndexExpr)
	field, _ := name.Frame.Parent(entry).(*ast.SelectorExpr)
	assignment, _ := name.Frame.Parent(field).(*ast.AssignStmt)
	if assignment == nil || assignment.Lhs[0] != field || !s.Eval(name.With(list.X)).FlatMap(s.Origins).Has(flow.Unknown) {
		return attachment{}, false
	}
	return attachment{at: name.With(list), dependent: name.With(list.X), references: func() flow.Set { return s.Eval(name.With(entry)) }}, true
}

// setterCalls returns the calls of a setter that follow from one mention of it, which may store it in a variable.
func (s *scanner) setterCalls(name flow.Expr) []attachment {
	named := s.Named(name)
	setter, ok := kubeapi.SetterOf(named)
	if !ok {
		if name.Frame.Info().ObjectOf(name.Node.(*ast.Ident)) == nil && named.Package == "" && !kubeapi.RemovesOwner(name.Node.(*ast.Ident).Name) {
			s.unresolved(name, nil, "the code does not compile here, so it is not known what "+name.Node.(*ast.Ident).Name+" is")
		}
		return nil
	}
	calls := s.CallsThrough(name)
	for _, escape := range calls.Escapes {
		if setter.Blocks {
			s.unresolved(escape, nil, named.Name+" is handed to code that is not read")
		}
	}
	var found []attachment
	for _, call := range calls.Sites {
		if arguments := call.Node.(*ast.CallExpr).Args; len(arguments) >= firstOption {
			found = append(found, attachment{at: call, dependent: call.With(arguments[1]), setter: setter, setterName: named.Name})
		} else if setter.Blocks {
			s.unresolved(call, nil, "the arguments are not written out")
		}
	}
	return found
}

// directAttachments recognises object.SetOwnerReferences(…), ObjectMeta{OwnerReferences: …} and the writes to object.OwnerReferences.
func (s *scanner) directAttachments(name flow.Expr) []attachment {
	named := s.Named(name)
	// A project's own interface may declare the same method.
	if !named.Platform && (!named.Method || s.Universe.DeclOf(named.Object) != nil) {
		return nil
	}
	switch parent := name.Frame.Parent(name.Node).(type) {
	case *ast.KeyValueExpr:
		// The key is the field of ObjectMeta, in a literal of that type or of one that embeds it.
		literal, list := name.With(name.Frame.Parent(parent).(ast.Expr)), name.With(parent.Value)
		if isObjectMeta(literal) {
			return []attachment{{at: list, dependent: holderLiteral(literal), references: s.listed(list)}}
		}
		if parent.Key == name.Node && named.Package == kubeapi.MetaV1 {
			return []attachment{{at: list, dependent: literal, references: s.listed(list)}}
		}
	case *ast.SelectorExpr:
		if parent.Sel.Name == "OwnerReferences" {
			return s.fieldAttachments(name.With(parent), name.With(parent.X))
		}
		return s.methodAttachments(name, parent)
	}
	return nil
}

func (s *scanner) listed(list flow.Expr) func() flow.Set {
	return func() flow.Set { return s.Elements(s.Eval(list)) }
}

func (s *scanner) methodAttachments(name flow.Expr, method *ast.SelectorExpr) (found []attachment) {
	calls := s.CallsThrough(name)
	for _, call := range calls.Sites {
		attached, first := attachment{at: call, dependent: name.With(method.X)}, 0
		arguments := call.Node.(*ast.CallExpr).Args
		if name.Frame.Info().Types[method.X].IsType() && len(arguments) > 0 {
			attached.dependent, first = call.With(arguments[0]), 1
		}
		if len(arguments) <= first {
			continue
		}
		list := call.With(arguments[first])
		attached.references, attached.writesBack = s.listed(list), first == 0 && flow.Is[*ast.Ident](list.Node) && s.Callee(s.Definition(list)).Name == "GetOwnerReferences"
		if method.Sel.Name == "WithOwnerReferences" {
			attached.references = func() flow.Set { return s.Arguments(call, first) }
		}
		found = append(found, attached)
	}
	if len(calls.Escapes) > 0 {
		found = append(found, attachment{at: name.With(method), dependent: name.With(method.X), references: func() flow.Set { return nil }})
	}
	return found
}

// fieldAttachments recognises what is assigned to a list of references or to its elements, through its address, or by copy.
func (s *scanner) fieldAttachments(list, dependent flow.Expr) (found []attachment) {
	for _, w := range s.WritesTo(list) {
		attached := attachment{at: list, dependent: dependent}
		switch assignment, _ := list.Frame.Parent(list.Node).(*ast.AssignStmt); {
		case assignment != nil && len(assignment.Lhs) == len(assignment.Rhs):
			attached.references = s.listed(list.With(assignment.Rhs[slices.Index(assignment.Lhs, list.Node)]))
		case w.Call.Node == nil && len(s.Assigned(w)) > 0:
			attached.references = func() flow.Set { return s.Elements(s.Assigned(w)) }
		case w.Index == 0 && s.Callee(w.Call).Is("", "copy"):
			attached.references, attached.incidental = s.listed(list.With(w.Call.Node.(*ast.CallExpr).Args[1])), true
		default:
			continue
		}
		found = append(found, attached)
	}
	if entry, ok := list.Frame.Parent(list.Node).(*ast.IndexExpr); ok {
		for _, w := range s.assignmentsTo(list.With(entry)) {
			found = append(found, attachment{at: w.Target, dependent: dependent, references: func() flow.Set { return s.Assigned(w) }, incidental: true})
		}
	}
	return found
}

func isObjectMeta(at flow.Expr) bool { return flow.IsType(at.Type(), kubeapi.MetaV1, "ObjectMeta") }

// holderLiteral returns the literal of the object around a literal of its metadata, if there is one.
func holderLiteral(metadata flow.Expr) flow.Expr {
	if pair, ok := metadata.Frame.Parent(metadata.Node).(*ast.KeyValueExpr); ok {
		return metadata.With(metadata.Frame.Parent(pair).(ast.Expr))
	}
	return metadata
}

// setterFlags returns whether the reference that a setter builds blocks, after its options.
func (s *scanner) setterFlags(attached attachment) flow.Set {
	call := attached.at.Node.(*ast.CallExpr)
	flags := flow.Set{{Class: flow.Bool, Truth: attached.setter.Blocks}}
	if !call.Ellipsis.IsValid() {
		for _, option := range call.Args[firstOption:] {
			flags = s.afterOptions(s.Eval(attached.at.With(option)), flags)
		}
		return flags
	}
	return s.Eval(attached.at.With(call.Args[len(call.Args)-1])).FlatMap(s.Origins).FlatMap(func(list flow.Identity) flow.Set {
		return s.afterOptions(s.Elements(flow.Single(list)), flags)
	})
}

func (s *scanner) afterOptions(options, flags flow.Set) flow.Set {
	if len(options) == 0 {
		return flags
	}
	return options.FlatMap(func(option flow.Identity) flow.Set {
		switch {
		case option.IsNone() || option.Class == flow.Unset:
			return flags
		case option.Class == flow.Unknown && s.Callee(option.At).Is(kubeapi.ControllerUtil, "WithBlockOwnerDeletion"):
			return s.Arguments(option.At, 0)
		}
		return s.MemberAfter(option, flow.Member{Name: kubeapi.BlockFlag}, flags)
	})
}
