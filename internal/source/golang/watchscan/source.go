// Package watchscan finds what a Go operator watches, and the types that it uses
// and does not add to its scheme. Where the code leaves doubt, it finds nothing.
package watchscan

import (
	"go/ast"
	"go/token"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
)

// Watch is one kind that one call watches.
type Watch struct {
	Kind schema.GroupVersionKind
	// Certain is set when, with default settings, nothing keeps the watch from starting.
	Certain bool
	// Unchecked is set when it is certain, and starts whether or not its kind is served.
	Unchecked bool
	// OnDemand is set for an informer that no controller is built with, such as that of a cached read.
	OnDemand bool
	// Unnamed is set if the watch is known to have no field selector on metadata.name, so that no rule with resourceNames allows it.
	Unnamed bool
	model.Evidence
}

// Result is what a scan found.
type Result struct {
	Programs []model.Program
	Watches  []Watch
	// Declared is what Go source says about the watched kinds.
	Declared []model.DeclaredKind
	// Findings are those about schemes.
	Findings []model.Finding
}

// scanner holds what all programs share.
type scanner struct {
	*kubeapi.Analysis
	conditions *pathcond.Analysis
	installs   Installs
	// watchesAtOnce is set for a controller-runtime whose Watch starts the source, and so returns its error.
	watchesAtOnce bool
	clientUses    func() []use
	awaits        func() map[ast.Node]bool
}

// program is the code that one executable can run.
type program struct {
	*scanner
	model.Program
	// main is nil for a library.
	main    *goload.Package
	started map[callContext]bool
}

// Scan reads every program.
func Scan(analysis *kubeapi.Analysis, installs Installs) Result {
	s, u := &scanner{Analysis: analysis, conditions: pathcond.New(analysis), installs: sync.OnceValue(installs)}, analysis.Universe
	s.watchesAtOnce = s.startsSourceInWatch()
	mains := u.Programs
	if len(mains) == 0 {
		mains = []*goload.Package{nil}
	}
	var result Result
	s.clientUses, s.awaits = sync.OnceValue(s.findClientUses), sync.OnceValue(s.findAwaits)
	sites, declared := callscan.FindWatches(s.Analysis)
	uses := slices.Concat(listWatchUses(sites), s.findWebhookUses())
	for _, main := range mains {
		p := s.newProgram(main)
		own := p.own(uses)
		result.Programs = append(result.Programs, p.Program)
		result.Watches = slices.Concat(result.Watches, p.listControllerWatches(own), p.listOnDemandWatches(sites))
		// A library's scheme is its caller's business.
		if main != nil && (len(own) > 0 || u.Package(kubeapi.ClientPackage) != nil) {
			result.Findings = append(result.Findings, p.checkScheme(own)...)
		}
	}
	result.Declared = declared
	return result
}

// listOnDemandWatches returns the informers that no controller is built with.
// One starts with the first read, by when its kind may be served.
func (p *program) listOnDemandWatches(sites []callscan.WatchSite) (watches []Watch) {
	mustRun := func(node ast.Node, frame *flow.Frame) bool { return p.surelyRuns(node, frame, reconciling) }
	for _, site := range sites {
		for _, informer := range site.Informers {
			isOptional := informer.When.Evaluate(model.Invocation{}) == model.Optional
			if site.Controller != nil || informer.Kind.Kind == "" || isOptional || !slices.Contains(informer.Programs, p.Program) {
				continue
			}
			watch := Watch{Kind: informer.Kind, OnDemand: true, Unnamed: informer.Unnamed, Evidence: informer.Evidence}
			watch.Programs = []model.Program{p.Program}
			watch.Certain = mustRun(site.Name.Node, site.Name.Frame) && onSomeWay(flow.Value{Trail: informer.Trail}, mustRun)
			watches = appendWatch(watches, watch)
		}
	}
	return watches
}

// appendWatch adds watch, or merges it into one for the same kind and site, as that of another namespace.
func appendWatch(watches []Watch, watch Watch) []Watch {
	last := len(watches) - 1
	if last < 0 || watches[last].Kind != watch.Kind || watches[last].Site != watch.Site || watches[last].Certain != watch.Certain {
		return append(watches, watch)
	}
	watches[last].Unnamed = watches[last].Unnamed || watch.Unnamed
	watches[last].When = watches[last].When.Or(watch.When)
	return watches
}

func (s *scanner) newProgram(main *goload.Package) *program {
	p := &program{scanner: s, main: main, started: map[callContext]bool{}}
	if main != nil {
		p.Dir = main.Dir
	}
	return p
}

func (p *program) own(uses []use) []use {
	return slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !p.holds(u.site.Frame) })
}

func (p *program) holds(frame *flow.Frame) bool {
	// A platform package's variables are not among the searched code.
	return frame == nil || p.RunsIn(p.main, frame.Decl()) || frame.Decl().Package().Platform()
}

// startsSourceInWatch reads controller-runtime itself, since a vendored copy has no version.
func (s *scanner) startsSourceInWatch() bool {
	pkg := s.Universe.Package(kubeapi.ControllerRuntime + "/pkg/internal/controller")
	if pkg == nil || pkg.Missing != "" {
		// Not known, so a handled error is given the benefit of the doubt.
		return true
	}
	watch := s.FunctionOf(s.Universe.MethodNamed(pkg, "Controller", "Watch"))
	return watch != nil && !watch.Graph().From(token.NoPos, func(node ast.Node) bool {
		exit, isReturn := node.(*ast.ReturnStmt)
		return (!isReturn || !s.Fails(watch.Root, exit)) &&
			!slices.ContainsFunc(callsWithin(node, watch.Root), func(call flow.Expr) bool { return s.Callee(call).Name == "Start" })
	})
}

// listControllerWatches returns the informers that the program's controllers are built with.
func (p *program) listControllerWatches(uses []use) (watches []Watch) {
	for _, u := range uses {
		for _, informer := range u.informers {
			if u.purpose != watched || informer.Kind.Kind == "" || informer.Kind.Version == "" || !p.canSupply(informer.Object) {
				continue
			}
			watch := Watch{Kind: informer.Kind, Unnamed: informer.Unnamed, Evidence: p.evidence(u, informer.Object)}
			watch.When = p.conditions.ForProgram(p.Program).ComputeCondition(u.site, informer.Trail)
			mustArrive := p.surelyArrives(informer.Object) && p.surelyArrives(flow.Value{Trail: informer.Trail})
			watch.Certain = mustArrive && p.surelyStarts(u, present)
			watch.Unchecked = watch.Certain && p.surelyStarts(u, absent)
			watches = appendWatch(watches, watch)
		}
	}
	return watches
}

// objectsOf returns the objects that this program, and not only another, can bring to a use.
func (p *program) objectsOf(u use) flow.Set {
	return slices.DeleteFunc(slices.Clone(p.Eval(u.object)), func(v flow.Value) bool { return !p.canSupply(v) })
}

// canSupply reports whether v is an object that has a path within this program.
func (p *program) canSupply(v flow.Value) bool {
	return v.IsObject() && onSomeWay(v, func(_ ast.Node, frame *flow.Frame) bool { return p.holds(frame) })
}

// onSomeWay reports whether a value has a way of coming on which every step passes the test.
func onSomeWay(v flow.Value, test func(ast.Node, *flow.Frame) bool) bool {
	fails := func(step flow.Step) bool {
		return step.Frame != nil && step.Node != nil && !test(step.Node, step.Frame)
	}
	return !fails(flow.Step{Node: v.At.Node, Frame: v.At.Frame}) && !flow.OnEveryPath(v.Trail, fails)
}

func (p *program) evidence(u use, object flow.Value) model.Evidence {
	evidence := model.Evidence{Site: p.Universe.Position(u.shown), Programs: []model.Program{p.Program}}
	if origin := p.Universe.Position(object.At.Node.Pos()); origin.String() != evidence.Site.String() {
		evidence.Chain = []model.Step{{Position: origin, Note: "the object comes from here"}}
	}
	return evidence
}
