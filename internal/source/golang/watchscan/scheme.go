package watchscan

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// checkScheme reports each type once, at its most telling use.
func (p *program) checkScheme(uses []use) []model.Finding {
	registry := p.readRegistry()
	if registry.lacksAKind() {
		uses = slices.Concat(uses, p.own(p.clientUses()))
	}
	var findings []model.Finding
	reported := map[string]bool{}
	for _, u := range uses {
		for _, object := range p.objectsOf(u) {
			named := goload.NamedOf(object.Type)
			if named == nil || !p.needsScheme(named) {
				continue
			}
			key := named.Obj().Pkg().Path() + "." + strings.TrimSuffix(named.Obj().Name(), "List")
			if finding, found := p.judge(u, object, registry); found && !reported[key] {
				reported[key] = true
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// needsScheme is false for unstructured objects, and for whatever is no kind.
func (p *program) needsScheme(named *types.Named) bool {
	if pkg := p.Universe.PackageOf(named.Obj()); pkg.Missing != "" {
		return isVersioned(pkg) && pkg.Path != kubeapi.MetaV1
	}
	_, ok := p.TypeKind(named)
	return ok && !strings.HasSuffix(named.Obj().Name(), "ApplyConfiguration")
}

func (p *program) judge(u use, object flow.Value, registry *registry) (model.Finding, bool) {
	named := goload.NamedOf(object.Type)
	pkg := p.Universe.PackageOf(named.Obj())
	evidence, name := p.evidence(u, object), pkg.Name+"."+named.Obj().Name()
	finding := model.Finding{
		Code: codes.NotInScheme, Severity: model.Error, Position: evidence.Site, Chain: evidence.Chain,
		Message:      fmt.Sprintf("%s %s, but %s never adds it to a scheme", p.describe(named, name), u.purpose, p.name()),
		ClusterError: "no kind is registered for the type " + name,
		Fix:          fmt.Sprintf("Call AddToScheme of %s on the scheme, before the controllers are set up.", pkg.Path),
	}
	adders := registry.adding(pkg, named.Obj().Name())
	switch {
	case len(adders) == 0:
		return finding, u.purpose <= hooked || p.isMade(object)
	case pkg.Local && !registry.isListed(pkg, named.Obj().Name()):
		finding.Fix = fmt.Sprintf("Add &%s{} to the types that %s registers with its SchemeBuilder.", named.Obj().Name(), pkg.Dir)
		return finding, u.purpose <= hooked || p.isMade(object)
	case u.purpose == watched && p.allInReconcile(adders) && p.surelyStarts(u, present):
		finding.Code = codes.SchemeTooLate
		finding.Message = fmt.Sprintf("%s is watched, but is added to the scheme only in Reconcile, which never runs", p.describe(named, name))
		finding.Chain = append(finding.Chain, model.Step{Position: p.registrarIn(adders[0]), Note: "added here, too late"})
		return finding, true
	}
	return finding, false
}

func (p *program) describe(named *types.Named, name string) string {
	if kind, ok := p.TypeKind(named); ok {
		return kind.GroupVersion().String() + " " + kind.Kind
	}
	return name
}

func (p *program) name() string {
	if len(p.Universe.Programs) == 1 {
		return "the program"
	}
	if p.Dir == "." {
		return "the program at the root"
	}
	return "the program in " + p.Dir
}

// isMade tells an object that the program makes from a case that a general helper merely provides for.
func (p *program) isMade(object flow.Value) bool {
	return slices.ContainsFunc(p.Origins(object.Identity), func(origin flow.Value) bool {
		return origin.Class == flow.Allocation && onSomeWay(origin, func(_ ast.Node, frame *flow.Frame) bool { return p.holds(frame) })
	})
}

func (p *program) allInReconcile(decls []*goload.Decl) bool {
	return !slices.ContainsFunc(decls, func(decl *goload.Decl) bool {
		function := p.FunctionOf(decl)
		return function == nil || !p.onlyInReconcile(function, map[*flow.Function]bool{})
	})
}

func (p *program) onlyInReconcile(function *flow.Function, seen map[*flow.Function]bool) bool {
	switch {
	case seen[function] || isReconcile(function):
		return true
	case function.Outer != nil:
		return p.onlyInReconcile(function.Outer, seen)
	}
	seen[function] = true
	calls := p.CallsOf(function)
	callers := slices.DeleteFunc(slices.Concat(calls.Sites, calls.Escapes), func(call flow.Expr) bool { return !p.holds(call.Frame) })
	return len(callers) > 0 && !slices.ContainsFunc(callers, func(call flow.Expr) bool { return !p.onlyInReconcile(call.Frame.Function, seen) })
}

func isReconcile(function *flow.Function) bool {
	return function.Name() == "Reconcile" && function.Body.Decl.Receiver != "" && len(function.Results()) == 2
}

// registrarIn returns the line on which a declaration first calls a registrar.
func (p *program) registrarIn(decl *goload.Decl) model.Position {
	if calls := p.CallsIn(decl, "AddToScheme", "Install"); len(calls) > 0 {
		at := p.Universe.Position(calls[0].Node.Pos())
		at.Column = 0
		return at
	}
	return decl.Position()
}
