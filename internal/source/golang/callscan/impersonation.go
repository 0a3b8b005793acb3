package callscan

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const (
	impersonate            = "Impersonate"
	impersonatingTransport = "NewImpersonatingRoundTripper"
	transportPackage       = kubeapi.ClientGo + "/transport"
	userNameField          = "UserName"
)

var (
	// impersonationFields are those of ImpersonationConfig, in the packages rest and transport.
	impersonationFields = []string{userNameField, "Groups", "UID", "Extra"}
	// kubeconfigImpersonationFields maps the fields of a kubeconfig's user to impersonationFields.
	kubeconfigImpersonationFields = map[string]string{
		impersonate: userNameField, "ImpersonateGroups": "Groups", "ImpersonateUID": "UID", "ImpersonateUserExtra": "Extra",
	}
	// impersonationHeaders maps the prefixes of HTTP headers, in lower case, to impersonationFields.
	impersonationHeaders = map[string]string{
		"impersonate-user": userNameField, "impersonate-group": "Groups", "impersonate-uid": "UID", "impersonate-extra-": "Extra",
	}
)

// findImpersonationSites adds a site for each expression that makes a configuration, a kubeconfig, a transport or a request impersonate.
func (s *scanner) findImpersonationSites() {
	for at := range s.Search(s.listDeclsWithString("mpersonat"), flow.Is[ast.Expr]) {
		name, parts := s.evalImpersonation(at)
		if parts == nil {
			continue
		}
		for field, values := range parts {
			parts[field] = s.selectImpersonated(at, field, values)
		}
		maps.DeleteFunc(parts, func(_ string, values flow.Set) bool { return len(values) == 0 })
		if len(parts) > 0 {
			one := &site{at: at, name: name}
			s.addImpersonationRequests(one, parts)
			s.sites = append(s.sites, one)
		}
	}
}

// listDeclsWithString returns the declarations whose text holds a substring, and those that use a constant whose declaration does.
func (s *scanner) listDeclsWithString(substring string) []*goload.Decl {
	decls := s.Universe.Containing(substring)
	listed := map[*goload.Decl]bool{}
	for _, decl := range decls {
		listed[decl] = true
	}
	for i := 0; i < len(decls); i++ {
		if decls[i].Keyword != token.CONST {
			continue
		}
		for _, user := range s.Universe.Using(decls[i].Package(), s.listConstantsWithString(decls[i], substring)...) {
			if !listed[user] {
				listed[user], decls = true, append(decls, user)
			}
		}
	}
	return decls
}

func (s *scanner) listConstantsWithString(decl *goload.Decl, substring string) []string {
	return slices.DeleteFunc(slices.Clone(decl.Names), func(name string) bool {
		declared, ok := s.Universe.Lookup(decl.Package(), name).(*types.Const)
		return !ok || declared.Val().Kind() != constant.String || !strings.Contains(constant.StringVal(declared.Val()), substring)
	})
}

// evalImpersonation returns the name of a site at an expression, and what it sets for each of impersonationFields.
// parts is nil if the expression is no site.
func (s *scanner) evalImpersonation(at flow.Expr) (name string, parts map[string]flow.Set) {
	if header := at.Constant(); header != "" {
		return header, s.evalImpersonationHeader(at, header)
	}
	if !flow.Is[*ast.Ident](at.Node) {
		return "", nil
	}
	callee, used := s.Named(at), flow.Qualified(at)
	switch field, isKubeconfigField := kubeconfigImpersonationFields[callee.Name]; {
	case callee.Is(transportPackage, impersonatingTransport):
		if call := callOf(used); call.Node != nil {
			return callee.Name, s.splitImpersonation(s.Argument(call, 0))
		}
		return callee.Name, s.splitImpersonation(flow.Lost(used, "given by code that is not followed"))
	case callee.Name == impersonate && (callee.Package == kubeapi.RESTPackage || callee.Package == transportPackage):
		return callee.Name, s.evalStoredImpersonation(used)
	case isKubeconfigField && project.Inside(callee.Package, clientcmdPackage):
		return callee.Name, map[string]flow.Set{field: s.evalStores(used)}
	}
	return "", nil
}

func (s *scanner) evalStoredImpersonation(field flow.Expr) map[string]flow.Set {
	if inner, ok := parentOf(field).Node.(*ast.SelectorExpr); ok {
		return map[string]flow.Set{inner.Sel.Name: s.evalStores(field.With(inner))}
	}
	return s.splitImpersonation(s.evalStores(field))
}

// evalStores returns what is stored in target at this occurrence. If its address is taken, that can be anything.
func (s *scanner) evalStores(target flow.Expr) flow.Set {
	parent := parentOf(target)
	if index, ok := parent.Node.(*ast.IndexExpr); ok && index.X == target.Node {
		target = parent
	}
	if value := getStoredValue(target); value.Node != nil {
		return s.Eval(value)
	}
	if address, ok := parent.Node.(*ast.UnaryExpr); ok && address.Op == token.AND {
		return flow.Lost(parent, "set through a pointer")
	}
	return nil
}

func (s *scanner) splitImpersonation(configs flow.Set) map[string]flow.Set {
	parts := map[string]flow.Set{}
	for _, field := range impersonationFields {
		parts[field] = configs.FlatMap(func(config flow.Identity) flow.Set { return s.evalImpersonationField(config, field) })
	}
	return parts
}

func (s *scanner) evalImpersonationField(config flow.Identity, field string) flow.Set {
	if flow.Is[*ast.CompositeLit](config.At.Node) {
		if value := flow.LiteralValue(config.At, field); value != nil {
			return s.Eval(config.At.With(value))
		}
		return nil
	}
	// Package goload gives a field that no source names the type struct{}, whose zero value is an object.
	return s.Field(config, flow.Member{Name: field}).Filter(func(v flow.Identity) bool {
		_, isPruned := v.Type.(*types.Struct)
		return !isPruned
	})
}

// evalImpersonationHeader returns what is set under a constant that names an impersonation header.
func (s *scanner) evalImpersonationHeader(at flow.Expr, header string) map[string]flow.Set {
	for prefix, field := range impersonationHeaders {
		if !strings.HasPrefix(strings.ToLower(header), prefix) {
			continue
		}
		key := at
		if parent := parentOf(at); flow.Is[*ast.BinaryExpr](parent.Node) && parent.Constant() == "" {
			key = parent
		}
		values := s.evalHeaderValues(key)
		if field == userNameField && values.Has(flow.Object, flow.Allocation) {
			values = s.Elements(values)
		}
		return map[string]flow.Set{field: values}
	}
	return nil
}

func (s *scanner) evalHeaderValues(key flow.Expr) flow.Set {
	switch parent := parentOf(key); node := parent.Node.(type) {
	case *ast.CallExpr:
		if i := slices.Index(node.Args, key.Node); i >= 0 && i+1 < len(node.Args) && isHeaderSetter(s.Callee(parent).Name) {
			return s.Argument(parent, i+1)
		}
	case *ast.IndexExpr:
		return s.evalStores(parent)
	case *ast.KeyValueExpr:
		return s.evalStores(key)
	}
	return nil
}

func isHeaderSetter(name string) bool {
	return name == "Set" || name == "Add" || strings.Contains(name, "Header")
}

// selectImpersonated drops the values of one of impersonationFields that name nobody.
func (s *scanner) selectImpersonated(at flow.Expr, field string, values flow.Set) flow.Set {
	if field == userNameField {
		values = s.expandUserNames(values)
	}
	if !at.Frame.Decl().Package().IsHelperLibrary() {
		return dropEmptyValues(values)
	}
	// A helper library passes on its options, which are empty unless the project sets them.
	if field == "Groups" || field == "Extra" {
		values = s.Elements(values)
	}
	return dropEmptyValues(values).Filter(func(v flow.Identity) bool {
		return isNonEmptyString(v) || v.At.Frame != nil && v.At.Frame.Decl().Package().Local && !s.Callee(v.At).Platform
	})
}

// expandUserNames replaces each result of apiserver's MakeUsername by its pattern.
func (s *scanner) expandUserNames(values flow.Set) flow.Set {
	return values.Expand(func(v flow.Identity) flow.Set {
		if s.Callee(v.At).Is("k8s.io/apiserver/pkg/authentication/serviceaccount", "MakeUsername") {
			return flow.Literally("system:serviceaccount:" + flow.Hole + ":" + flow.Hole)
		}
		return flow.Single(v)
	})
}

func isNonEmptyString(v flow.Identity) bool {
	return v.Class == flow.Text && strings.ReplaceAll(v.Text, flow.Hole, "") != ""
}

// impersonationEffect is what the function of a rest.Config has done to its user.
type impersonationEffect uint8

const (
	impersonationUnchanged impersonationEffect = iota
	// impersonationSet means that a literal, or a statement that dominates the use, names a user that is never empty.
	impersonationSet
	// impersonationMayBeCleared means that the user may now be empty, and client-go then sends the account's own credentials.
	impersonationMayBeCleared
)

func (s *scanner) findImpersonationEffect(config flow.Identity) impersonationEffect {
	effect := impersonationUnchanged
	if config.At.Node == nil {
		return effect
	}
	if value := flow.LiteralValue(config.At, impersonate); value != nil && s.namesUser(config.At.With(value)) {
		return impersonationSet
	}
	for _, w := range s.Writes(config.At.Frame) {
		if w.Target.Node.End() >= config.At.Node.Pos() {
			continue
		}
		switch isWrite, namesUser := s.evalImpersonationWrite(w, config.At); {
		case isWrite && !namesUser:
			effect = impersonationMayBeCleared
		case isWrite && dominates(w.Target, config.At):
			effect = impersonationSet
		}
	}
	return effect
}

// evalImpersonationWrite reports whether w sets the user of config, and whether that user is never empty.
func (s *scanner) evalImpersonationWrite(w flow.Write, config flow.Expr) (isWrite, namesUser bool) {
	if w.Call.Node != nil {
		if callee := s.Source(s.Callee(w.Call)); callee != nil {
			return callee.Mentions(impersonate) && s.SamePlace(w.Target, config) && s.mayChangeArgument(w), false
		}
		isWrap := w.Index == flow.Receiver && s.Callee(w.Call).Name == "Wrap" && s.SamePlace(w.Target, config)
		isWrite = isWrap && s.wrapsWithImpersonation(s.Argument(w.Call, 0))
		return isWrite, isWrite
	}
	holder, field := w.Field()
	if inner, ok := holder.Node.(*ast.SelectorExpr); ok && field == userNameField {
		holder, field = holder.With(inner.X), inner.Sel.Name
	}
	value := getStoredValue(w.Target)
	if field != impersonate && field != "WrapTransport" || value.Node == nil || !s.SamePlace(holder, config) {
		return false, false
	}
	if field == impersonate {
		return true, s.namesUser(value)
	}
	namesUser = s.wrapsWithImpersonation(s.Eval(value))
	return namesUser || value.IsNil(), namesUser
}

// mayChangeArgument reports whether the callee of w assigns to the Impersonate field of the parameter that takes the argument.
func (s *scanner) mayChangeArgument(w flow.Write) bool {
	return slices.ContainsFunc(s.Frames(w.Call), func(frame *flow.Frame) bool {
		parameter := frame.Parameter(w.Index)
		return parameter.Node != nil && slices.ContainsFunc(s.Writes(frame), func(inner flow.Write) bool {
			if inner.Call.Node != nil {
				return false
			}
			isWrite, namesUser := s.evalImpersonationWrite(inner, parameter)
			return isWrite && !namesUser
		})
	})
}

// dominates reports whether the statement of target stands before use, in a block that contains use.
func dominates(target, use flow.Expr) bool {
	for _, outer := range target.Frame.Around(target.Node) {
		switch outer.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			return use.Node.End() <= outer.End()
		}
	}
	return false
}

// wrapsWithImpersonation reports whether each of some transport wrappers returns a transport that names another user.
func (s *scanner) wrapsWithImpersonation(wrappers flow.Set) bool {
	if slices.ContainsFunc(wrappers, func(wrapper flow.Value) bool { return wrapper.Function() == nil }) {
		return false
	}
	transports := wrappers.FlatMap(s.Returns)
	return len(transports) > 0 && !slices.ContainsFunc(transports, func(transport flow.Value) bool {
		return !s.Callee(transport.At).Is(transportPackage, impersonatingTransport) ||
			!s.namesUser(transport.At.With(arguments(transport.At)[0]))
	})
}

// namesUser reports whether a user name, or that of an ImpersonationConfig, is never empty.
func (s *scanner) namesUser(at flow.Expr) bool {
	if name := flow.LiteralValue(at, userNameField); name != nil {
		at = at.With(name)
	}
	names := s.Eval(at)
	if !flow.IsBasic(at.Type()) {
		names = s.Fields(names, userNameField)
	}
	mayBeEmpty := func(name flow.Value) bool {
		return !name.IsNone() && (!isNonEmptyString(name.Identity) || s.mayBeMissingEntry(name, at))
	}
	return len(names) > 0 && !slices.ContainsFunc(s.expandUserNames(names), mayBeEmpty) || s.isCheckedNonEmpty(at)
}

// mayBeMissingEntry reports whether a constant name may have been read from a map on its path to use.
// A missing key gives the empty string.
func (s *scanner) mayBeMissingEntry(name flow.Value, use flow.Expr) bool {
	if strings.Contains(name.Text, flow.Hole) {
		return false
	}
	definition := s.Definition(use)
	steps := append(name.Trail.AllSteps(), flow.Step{Node: definition.Node, Frame: definition.Frame})
	return slices.ContainsFunc(steps, func(step flow.Step) bool {
		if step.Node == nil || step.Frame == nil {
			return false
		}
		call, isCall := step.Node.(*ast.CallExpr)
		calleeIndexesMap := func(callee *flow.Frame) bool { return indexesMap(callee.Function.Node, callee) }
		return indexesMap(step.Node, step.Frame) ||
			isCall && slices.ContainsFunc(s.Frames(flow.Expr{Node: call, Frame: step.Frame}), calleeIndexesMap)
	})
}

func indexesMap(root ast.Node, frame *flow.Frame) bool {
	for node := range ast.Preorder(root) {
		if index, ok := node.(*ast.IndexExpr); ok && flow.IsMap(flow.Expr{Node: index.X, Frame: frame}.Type()) {
			return true
		}
	}
	return false
}

// isCheckedNonEmpty reports whether a string is evaluated only after a comparison has excluded the empty one.
func (s *scanner) isCheckedNonEmpty(at flow.Expr) bool {
	isEmptyString := func(operand flow.Expr) bool {
		value := operand.Frame.Info().Types[operand.Node].Value
		return value != nil && value.Kind() == constant.String && constant.StringVal(value) == ""
	}
	for condition, truth := range s.Conditions(at.Frame, at.Node) {
		if operand, equal, ok := flow.Comparison(condition, truth, isEmptyString); ok && !equal && s.SamePlace(operand, at) {
			return true
		}
	}
	return false
}
