package callscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// tokenForm tells how a value holds the account's token.
type tokenForm uint8

const (
	// tokenPath is a path in the directory of the token, or that directory once it is opened.
	tokenPath tokenForm = iota
	tokenValue
	// authenticatedTransport is an http.Client or an http.RoundTripper that adds the token to each request.
	authenticatedTransport
)

// trackedToken is an expression that holds the token. result picks one of the values of a call.
type trackedToken struct {
	at     flow.Expr
	form   tokenForm
	result int
}

func (v trackedToken) moveTo(at flow.Expr) trackedToken { return trackedToken{at: at, form: v.form} }

// tokenTracker is a flow-insensitive, field-based taint analysis.
type tokenTracker struct {
	*scanner
	visited map[trackedToken]bool
}

func (t *tokenTracker) follow(v trackedToken, trail *flow.Trail) {
	if v.at.Node == nil || t.visited[v] {
		return
	}
	t.visited[v] = true
	switch parent := v.at.Frame.Parent(v.at.Node).(type) {
	case *ast.ParenExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.TypeAssertExpr, *ast.SliceExpr, *ast.IndexExpr:
		t.follow(v.moveTo(v.at.With(parent.(ast.Expr))), trail)
	case *ast.BinaryExpr:
		if parent.Op == token.ADD {
			t.follow(v.moveTo(v.at.With(parent)), trail)
		}
	case *ast.SelectorExpr:
		t.followSelector(v, parent, trail)
	case *ast.CallExpr:
		if index := slices.Index(parent.Args, v.at.Node); index >= 0 {
			t.followArgument(v, v.at.With(parent), index, trail)
		}
	case *ast.KeyValueExpr:
		if parent.Value == v.at.Node {
			t.followElement(v, v.at.With(v.at.Frame.Parent(parent).(ast.Expr)), trail)
		}
	case *ast.CompositeLit:
		t.followElement(v, v.at.With(parent), trail)
	default:
		t.followStatement(v, parent, trail)
	}
}

func (t *tokenTracker) followStatement(v trackedToken, statement ast.Node, trail *flow.Trail) {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		if i := slices.Index(statement.Rhs, v.at.Node); i >= 0 && i+v.result < len(statement.Lhs) {
			t.followTarget(v, v.at.With(statement.Lhs[i+v.result]), trail)
		}
	case *ast.ValueSpec:
		if i := slices.Index(statement.Values, v.at.Node); i >= 0 && i+v.result < len(statement.Names) {
			t.followTarget(v, v.at.With(statement.Names[i+v.result]), trail)
		}
	case *ast.SendStmt:
		t.followTarget(v, v.at.With(statement.Chan), trail)
	case *ast.RangeStmt:
		if statement.Value != nil && statement.X == v.at.Node {
			t.followTarget(v, v.at.With(statement.Value), trail)
		}
	case *ast.ReturnStmt:
		t.followResult(v, slices.Index(statement.Results, v.at.Node)+v.result, trail)
	}
}

func (t *tokenTracker) followResult(v trackedToken, result int, trail *flow.Trail) {
	calls := t.CallsOf(v.at.Frame.Function)
	for _, call := range calls.Sites {
		t.follow(trackedToken{at: call, form: v.form, result: result}, trail)
	}
	for _, escape := range calls.Escapes {
		if !t.Callee(escape).Platform {
			t.report(v, escape, v.at.Frame.Function.Name(), trail)
		}
	}
}

// sendingMethods are those of http.Client and http.RoundTripper.
var sendingMethods = []string{"Do", "Get", "Head", "Post", "PostForm", "RoundTrip"}

func (t *tokenTracker) followSelector(v trackedToken, selector *ast.SelectorExpr, trail *flow.Trail) {
	selected := v.at.With(selector)
	switch name := selector.Sel.Name; {
	case selector.X != v.at.Node:
		t.follow(v.moveTo(selected), trail)
	case v.form == authenticatedTransport && slices.Contains(sendingMethods, name):
		t.report(v, v.at.With(selector.Sel), name, trail)
	case v.form == authenticatedTransport && name == "Transport", v.form == tokenValue && name == "AccessToken":
		t.follow(v.moveTo(selected), trail)
	case v.form == tokenPath && slices.Contains(fileReaders, name):
		t.followFileRead(callOf(selected), trail)
	case v.form == tokenValue && name != "Close", v.form == tokenPath && name == "FS":
		t.follow(v.moveTo(callOf(selected)), trail)
	}
}

// followTarget goes on at each read of what is assigned.
func (t *tokenTracker) followTarget(v trackedToken, target flow.Expr, trail *flow.Trail) {
	switch node := ast.Unparen(target.Node).(type) {
	case *ast.Ident:
		t.followVariable(v, target.With(node), trail)
	case *ast.StarExpr:
		t.followTarget(v, target.With(node.X), trail)
	case *ast.IndexExpr:
		t.followTarget(v, target.With(node.X), trail)
	case *ast.SelectorExpr:
		if node.Sel.Name == "Transport" && flow.IsType(target.With(node.X).Type(), "net/http", "Client") {
			t.followTarget(v, target.With(node.X), trail)
		} else {
			t.followField(v, target.Frame.Info().Uses[node.Sel], target, trail)
		}
	}
}

func (t *tokenTracker) followVariable(v trackedToken, name flow.Expr, trail *flow.Trail) {
	ident, _ := name.Node.(*ast.Ident)
	if ident == nil || ident.Name == "_" {
		return
	}
	variable, _ := name.Frame.Info().ObjectOf(ident).(*types.Var)
	if decl := name.Frame.Decl(); decl.Keyword == token.VAR && name.Frame.Function.Outer == nil {
		variable, _ = t.Universe.Lookup(decl.Package(), ident.Name).(*types.Var)
	}
	if variable == nil {
		return
	}
	if variable.Parent() == variable.Pkg().Scope() {
		t.followField(v, variable, name, trail)
		return
	}
	body := name.Frame.Function.Body
	for node := range ast.Preorder(body.Syntax) {
		if use, ok := node.(*ast.Ident); ok && body.Info.Uses[use] == variable {
			t.follow(v.moveTo(t.ExprAt(body, use)), trail)
		}
	}
	if variable.Kind() == types.ResultVar {
		t.followResult(v.moveTo(name), getResultIndex(name.Frame.Function, variable), trail)
	}
}

func getResultIndex(function *flow.Function, result *types.Var) int {
	index := 0
	for node := range ast.Preorder(function.Node) {
		name, _ := node.(*ast.Ident)
		if variable, ok := function.Body.Info.Defs[name].(*types.Var); ok && variable.Kind() == types.ResultVar {
			if variable == result {
				break
			}
			index++
		}
	}
	return index
}

// followField goes on at each use of a field or a package-level variable, which is nil if it has no type.
func (t *tokenTracker) followField(v trackedToken, field types.Object, store flow.Expr, trail *flow.Trail) {
	variable, _ := field.(*types.Var)
	if variable == nil {
		t.report(v, store, types.ExprString(store.Node), trail)
		return
	}
	switch pkg := t.Universe.PackageOf(variable); {
	case pkg.IsSearched():
		for _, use := range t.Uses(variable.Origin()) {
			t.follow(v.moveTo(use), trail)
		}
		if variable.Embedded() && v.form == authenticatedTransport {
			t.report(v, store, variable.Name(), trail)
		}
	case !isModelledSink(pkg):
		t.report(v, store, variable.Name(), trail)
	}
}

// isModelledSink reports whether a package uses a token only for requests that are sites of their own, or only has it reviewed.
func isModelledSink(pkg *goload.Package) bool {
	if project.Inside(pkg.Path, "k8s.io/api") {
		return project.Inside(pkg.Path, "k8s.io/api/authentication")
	}
	return pkg.Platform() && !pkg.IsStandard()
}

func (t *tokenTracker) followElement(v trackedToken, literal flow.Expr, trail *flow.Trail) {
	_, isStruct := flow.Deref(literal.Type()).Underlying().(*types.Struct)
	if !isStruct || flow.IsType(literal.Type(), "net/http", "Client") {
		t.follow(v.moveTo(literal), trail)
		return
	}
	for _, element := range flow.LiteralFields(literal) {
		if element.Value.Node == v.at.Node {
			t.followField(v, element.Field(), v.at, trail)
			return
		}
	}
	t.report(v, v.at, flow.TypeName(literal.Type()), trail)
}

var (
	// stringPackages have functions that return their argument in another form, and send nothing.
	stringPackages = []string{"bufio", "bytes", "encoding/base64", "encoding/json", "io", "path", "path/filepath", "strings"}
	fileReaders    = []string{"NewCachedFileTokenSource", "Open", "OpenFile", "OpenInRoot", "ReadFile"}
)

func (t *tokenTracker) followArgument(v trackedToken, call flow.Expr, index int, trail *flow.Trail) {
	callee := t.Callee(call)
	pkg := t.Universe.Package(callee.Package)
	_, isBuiltin := callee.Object.(*types.Builtin)
	isConversion := call.Frame.Info().Types[call.Node.(*ast.CallExpr).Fun].IsType()
	_, isFlag := t.conditions.ForProgram(model.Program{}).FindFlag(call)
	switch {
	case isFlag:
		t.followFlagDefault(v, call, trail)
	case isConversion, isBuiltin && callee.Name == "append", callee.Package == "fmt" && strings.HasPrefix(callee.Name, "Sprint"):
		t.follow(v.moveTo(call), trail)
	case v.form == tokenPath && callee.Platform && slices.Contains(fileReaders, callee.Name):
		t.followFileRead(call, trail)
	case callee.Is("os", "OpenRoot"), callee.Is("os", "DirFS"):
		t.follow(v.moveTo(call), trail)
	case callee.Package == transportPackage:
		t.follow(trackedToken{at: call, form: authenticatedTransport}, trail)
	case slices.Contains(stringPackages, callee.Package) || callee.Is("io/ioutil", "ReadAll"):
		t.followStringCall(v, call, trail)
	case isBuiltin, pkg != nil && isModelledSink(pkg), isLogged(call, index):
	case pkg != nil && !pkg.IsSearched():
		t.report(v, getLastName(call.With(call.Node.(*ast.CallExpr).Fun)), callee.Name, trail)
	default:
		t.followParameters(v, call, index, trail)
	}
}

// followFileRead goes on at the result of a call of one of fileReaders, if its last string argument can name the token.
func (t *tokenTracker) followFileRead(call flow.Expr, trail *flow.Trail) {
	if call.Node == nil {
		return
	}
	for _, argument := range slices.Backward(arguments(call)) {
		if basic, ok := call.With(argument).Type().Underlying().(*types.Basic); ok && basic.Info()&types.IsNumeric == 0 {
			if t.mayNameToken(call.With(argument)) {
				t.follow(trackedToken{at: call, form: tokenValue}, trail)
			}
			return
		}
	}
}

// followFlagDefault goes on at the variable of a flag, which is the call's result or its first argument.
func (t *tokenTracker) followFlagDefault(v trackedToken, call flow.Expr, trail *flow.Trail) {
	t.follow(v.moveTo(call), trail)
	if address, ok := arguments(call)[0].(*ast.UnaryExpr); ok {
		t.followTarget(v, call.With(address.X), trail)
	}
}

func (t *tokenTracker) followStringCall(v trackedToken, call flow.Expr, trail *flow.Trail) {
	if basic, ok := getFirstResult(call.Type()).(*types.Basic); !ok || basic.Info()&(types.IsBoolean|types.IsNumeric) == 0 {
		t.follow(v.moveTo(call), trail)
	}
	if receiver := receiverOf(call); receiver.Node != nil && strings.HasPrefix(t.Callee(call).Name, "Write") {
		t.followTarget(v, receiver, trail)
	}
}

// isLogged reports whether an argument is one of a variadic list of empty interfaces, as a logger's or a formatter's is.
func isLogged(call flow.Expr, index int) bool {
	signature, ok := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if !ok || !signature.Variadic() || index < signature.Params().Len()-1 {
		return false
	}
	list, ok := signature.Params().At(signature.Params().Len() - 1).Type().(*types.Slice)
	if !ok {
		return false
	}
	element, ok := list.Elem().Underlying().(*types.Interface)
	return ok && element.NumMethods() == 0
}

func (t *tokenTracker) followParameters(v trackedToken, call flow.Expr, index int, trail *flow.Trail) {
	frames := t.Frames(call)
	for _, frame := range frames {
		t.followVariable(v, frame.Function.Root.Parameter(index+v.result), trail)
	}
	if len(frames) == 0 {
		name := getLastName(call.With(call.Node.(*ast.CallExpr).Fun))
		t.report(v, name, types.ExprString(name.Node), trail)
	}
}

// report adds a site where the token leaves the analysed code. Its path alone is often written into the specification of another Pod.
func (t *tokenTracker) report(v trackedToken, at flow.Expr, name string, trail *flow.Trail) {
	switch v.form {
	case authenticatedTransport:
		t.addUnmodelledSite(at, name, trail, "it has an HTTP client with the account's credentials, and plain HTTP is not analysed")
	case tokenValue:
		t.addUnmodelledSite(at, name, trail, "it is given the account's token, and what the receiver authorizes with it is not known")
	case tokenPath:
		pkg := t.Universe.Package(t.Callee(callOf(flow.Qualified(at))).Package)
		if pkg != nil && !pkg.IsStandard() && t.mayNameToken(v.at) {
			t.addUnmodelledSite(at, name, trail, "it is given the path of the account's token, and its source is not analysed")
		}
	}
}
