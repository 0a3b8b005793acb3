package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// followCall takes the forward search through a call.
func (s *forward) followCall(c cursor, call Expr, argument int) {
	switch {
	case argument < 0:
		if c.depth == 0 && s.quarry == aFunction {
			s.meet(called, call)
		}
	case s.isCopy(c) && c.Node != s.start:
	case isConversion(call) && isUnsafe(call.Type()):
		s.escape(c, call)
	case isConversion(call):
		s.follow(c.at(call.Node, 0))
	default:
		s.followArgument(c, call, argument+c.result)
	}
}

func (s *forward) followArgument(c cursor, call Expr, index int) {
	callee := s.Callee(call)
	if _, isBuiltin := callee.Object.(*types.Builtin); isBuiltin {
		s.followBuiltin(c, call, callee.Name, index)
		return
	}
	if source, copies := s.model.Copies(call); copies && s.quarry != aFunction {
		if s.touch(c, c.Node); source == c.Expr && (s.quarry == anObjectOrCopy || c.depth > 0) {
			s.follow(c.at(call.Node, 0))
			for _, target := range call.Node.(*ast.CallExpr).Args {
				s.intoContainer(c, call.With(target), c.depth)
			}
		}
		return
	}
	if s.isUnread(callee) || s.isOpaque(call, callee, index) {
		s.handOver(c, call, callee, index)
		if s.quarry == anObject && callee.Method && index != Receiver && s.model.Declares(callee.Name) {
			s.intoDecorators(c, call, callee, index)
		}
		return
	}
	if s.quarry == aFunction && index == Receiver && s.Readable(callee.Object) == nil {
		// Few types of function have methods, so trying them all costs less than tracing the receiver.
		s.intoImplementations(c, call, callee, index)
		return
	}
	for _, target := range s.Targets(call) {
		switch {
		case target.function != nil:
			frame := target.function.Root
			if s.entered++; s.entered <= maxEntered {
				frame = s.Enter(target.Identity, call)
			}
			s.intoArgument(c, call, frame, index)
		case target.Class == Func:
			s.handOver(c, call, Callee{Name: target.Text, Platform: true, Method: target.Of != nil}, index)
		case target.Class == Unknown && callee.Method && s.quarry != aFunction:
			s.touch(c, c.Node)
			s.intoImplementations(c, call, callee, index)
		case target.Class == Unknown:
			s.touch(c, c.Node)
			s.escape(c, call)
		}
	}
}

// isOpaque reports whether a library that knows nothing of the platform takes a value behind an interface. Its source would show only reflection.
// The same holds for a dependency that takes any number of any values, as a logger does.
func (s *forward) isOpaque(call Expr, callee Callee, index int) bool {
	parameter, variadic := parameterType(call, index)
	if s.quarry == aFunction || parameter == nil || !types.IsInterface(parameter) || callee.Object == nil {
		return false
	}
	pkg := s.Universe.PackageOf(callee.Object)
	_, isFunction := callee.Object.(*types.Func)
	return isFunction && (!pkg.IsSearched() || !pkg.Local && variadic && isAny(parameter))
}

// isUnread reports whether a callee is the platform's, and is no variable that the project may have given a function of its own.
func (s *forward) isUnread(callee Callee) bool {
	variable, isVariable := callee.Object.(*types.Var)
	return callee.Platform && (!isVariable || !variable.IsField())
}

// intoImplementations enters every method that a call on an unknown receiver can run.
func (s *forward) intoImplementations(c cursor, call Expr, callee Callee, index int) {
	found := false
	for _, decl := range s.Universe.MethodsNamed(callee.Name) {
		if s.quarry == aFunction && index == Receiver && s.hasStructReceiver(decl) {
			continue
		}
		if method := s.FunctionOf(decl); method != nil && method.block != nil && mayImplement(method, callee) && s.Runs(decl) {
			found = true
			s.intoArgument(c, call, method.Root, index)
		}
	}
	if !found {
		s.handOver(c, call, callee, index)
	}
}

// intoDecorators enters the project's own implementations of a modelled interface's method, which may change an object before
// they forward it. Only their writes count: most of them never receive the object, so an escape in them says nothing.
func (s *forward) intoDecorators(c cursor, call Expr, callee Callee, index int) {
	method, ok := callee.Object.(*types.Func)
	if !ok || !types.IsInterface(method.Signature().Recv().Type()) {
		return
	}
	for _, decl := range s.Universe.MethodsNamed(callee.Name) {
		if !decl.Package().Local || !s.mayName(method, decl) || !s.Runs(decl) {
			continue
		}
		decorator := s.FunctionOf(decl)
		from := Identity{At: decorator.Root.Parameter(index), function: decorator, index: c.depth}
		uses, _ := s.search(anObject, from, func(inner *forward) { inner.intoArgument(c, call, decorator.Root, index) })
		for _, use := range uses.Filter(func(use Identity) bool { return use.Class == touched }) {
			use.throughData = true
			s.contacts = append(s.contacts, use)
		}
	}
}

func (a *Analysis) hasStructReceiver(method *goload.Decl) bool {
	receiver := a.Universe.Lookup(method.Package(), method.Receiver)
	return receiver != nil && isStruct(receiver.Type())
}

func (s *forward) intoArgument(c cursor, call Expr, frame *Frame, index int) {
	if index != Receiver {
		index -= receiverArguments(frame.Function, call)
	}
	if last := len(frame.Function.parameters()) - 1; index >= last && frame.Function.isVariadic(last) && !call.Node.(*ast.CallExpr).Ellipsis.IsValid() {
		c.depth++
	}
	s.intoParameter(c, frame, index)
}

func (s *forward) intoParameter(c cursor, frame *Frame, index int) {
	if name := frame.Parameter(index); name.Node != nil {
		s.into(c, name)
	}
}

func (s *forward) followBuiltin(c cursor, call Expr, name string, index int) {
	node := call.Node.(*ast.CallExpr)
	switch s.touch(c, c.Node); {
	case name == "append" && (index == 0 || node.Ellipsis.IsValid()):
		s.follow(c.at(node, 0))
	case name == "append":
		if s.follow(c.at(node, 1)); isShortened(node.Args[0]) {
			s.intoContainer(c, c.With(node.Args[0]), c.depth+1)
		}
	case name == "copy" && index == 1 && c.depth > 0:
		s.intoContainer(c, c.With(node.Args[0]), c.depth)
	case name == "new":
		s.follow(c.at(node, pointerDepth(c.Type())))
	case name == "panic", s.Callee(call).Package == "unsafe" && !IsBasic(call.Type()):
		s.escape(c, call)
	}
}

// isShortened reports whether appending to a slice overwrites the elements of a longer one.
func isShortened(list ast.Expr) bool {
	slice, ok := ast.Unparen(list).(*ast.SliceExpr)
	return ok && slice.High != nil && slice.Max == nil
}

// handOver takes the search through a call whose source is not read.
func (s *forward) handOver(c cursor, call Expr, callee Callee, index int) {
	if s.touch(c, c.Node); c.depth > 0 {
		s.meetIfCopySearch(passedInContainer, c.Expr)
	}
	if signature := s.parametric(callee); signature != nil && s.followParametric(c, call, signature, index) {
		return
	}
	switch {
	case s.quarry == aFunction && index != Receiver:
		s.escape(c, call)
	case callee.Package == "reflect" && IsType(call.Type(), "reflect", "Type"):
		// A type leads back to no value.
	case s.givesBack(call, callee, index):
		s.follow(c.at(call.Node, 0))
	case s.mayKeep(c, call, callee, index):
		s.escape(c, call)
	}
}

// givesBack reports whether a modelled call's result stands for what it was given.
func (s *forward) givesBack(call Expr, callee Callee, index int) bool {
	if callee.Package == "reflect" {
		return index == Receiver && slices.Contains(reflectViews, callee.Name) || slices.Contains(passThrough, functionName{callee.Package, callee.Name})
	}
	return s.model.GivesBack(call, callee, index)
}

// mayKeep tells by its signature whether a call that is not read can keep a value or write through it.
// What the platform does with its own types is the model's to say.
func (s *forward) mayKeep(c cursor, call Expr, callee Callee, index int) bool {
	parameter, variadic := parameterType(call, index)
	signature, _ := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	switch pkg := s.Universe.Package(callee.Package); {
	case pkg != nil && pkg.Missing != "" && !pkg.Platform(), isMethodExpression(call):
		return true
	case signature == nil:
		// Its library is not typed, as a command's flags are not. What takes the address of a plain value means to set it.
		return s.quarry == aCell && c.depth == 0 && index != Receiver
	case index == Receiver:
		return callee.Package == "reflect" && returnsReference(signature) || s.quarry == aCell && c.depth == 0 && signature.Params().Len() > 0
	case s.quarry == aCell && c.depth == 0 && (Is[*ast.UnaryExpr](c.Node) || !variadic && signature.Results().Len() == 0):
		return true
	case variadic || !isAny(parameter):
		return false
	}
	method, isFunction := callee.Object.(*types.Func)
	return returnsReference(signature) || !isFunction ||
		callee.Method && (isPointer(method.Signature().Recv().Type()) || types.IsInterface(method.Signature().Recv().Type()))
}

// returnsReference reports whether a function's results have room for an object.
func returnsReference(signature *types.Signature) bool {
	for result := range signature.Results().Variables() {
		if t := result.Type(); !IsBasic(t) && t != errorType && !IsBytes(t) {
			return true
		}
	}
	return false
}

// parameterType returns the type that a call wants for an argument, and whether it is one of the variadic ones.
func parameterType(call Expr, index int) (t types.Type, variadic bool) {
	signature, ok := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if !ok {
		return nil, false
	}
	return inputType(signature, call, index)
}

func inputType(signature *types.Signature, call Expr, index int) (t types.Type, variadic bool) {
	last := signature.Params().Len() - 1
	switch {
	case index == Receiver && signature.Recv() != nil:
		return signature.Recv().Type(), false
	case index < 0 || last < 0:
		return nil, false
	case index < last || !signature.Variadic() || call.Node.(*ast.CallExpr).Ellipsis.IsValid():
		return signature.Params().At(min(index, last)).Type(), false
	}
	if list, ok := signature.Params().At(last).Type().(*types.Slice); ok {
		return list.Elem(), true
	}
	return nil, true
}

func isMethodExpression(call Expr) bool {
	selection := call.Frame.Info().Selections[CalledSelector(call)]
	return selection != nil && selection.Kind() == types.MethodExpr
}
