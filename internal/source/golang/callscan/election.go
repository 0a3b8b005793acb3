package callscan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// lock is the object on which leader election runs.
type lock struct {
	// types are values such as "leases" and "configmapsleases". The empty string is controller-runtime's default.
	types flow.Set
	scope scope
	// clients are its clients or their configurations. With none, it has the program's own credentials.
	clients flow.Set
}

// addElectionRequests adds what leader election needs, if the options of a manager or of NewResourceLock can switch it on.
func (s *scanner) addElectionRequests(one *site, request model.Request, options flow.Set) {
	if evalSwitch(s.readOption(options, "LeaderElection")) == kubeapi.No {
		one.addProof(model.ProofNoRequest, nil, "its options leave leader election off")
		return
	}
	customLocks := s.readOption(options, "LeaderElectionResourceLockInterface")
	if len(withoutAbsent(customLocks)) > 0 {
		one.addProof(model.ProofWrapper, nil, "its options supply a lock, which is analysed where it is constructed")
		// A nil beside an error is not used, but an option that is left unset on some path selects the default lock.
		if !customLocks.Has(flow.Unset) {
			return
		}
	}
	lockTypes := flow.Literally("")
	if s.isOptionAssigned("LeaderElectionResourceLock") {
		lockTypes = withDefault(s.readOption(options, "LeaderElectionResourceLock"), lockTypes)
	}
	namespaces := withDefault(s.readOption(options, "LeaderElectionNamespace"), flow.Literally(kubeapi.OwnNamespace))
	managerLock := lock{
		types: lockTypes,
		scope: scope{namespaces: s.evalNamespaces(namespaces), names: s.evalNames(s.readOption(options, "LeaderElectionID"))},
	}
	if configs := s.readOption(options, "LeaderElectionConfig"); !slices.ContainsFunc(configs, isZeroValue) {
		managerLock.clients = configs
	}
	announcement := newRequest(model.Elected, "leader election, which announces each new leader", "create")
	s.addLockRequests(one, announcement, managerLock, kubeapi.CoreEvents)
	s.addTypedLockRequests(one, request, managerLock)
}

// evalConstructedLock returns the lock that a call such as resourcelock.New(lockType, namespace, name, ...) constructs.
func (s *scanner) evalConstructedLock(call flow.Expr) lock {
	constructed := lock{types: s.Argument(call, 0), clients: flow.Lost(call, "")}
	if len(arguments(call)) > 2 {
		constructed.scope = s.evalScope(func() scope {
			return scope{namespaces: s.evalObjectNamespaces(s.Argument(call, 1)), names: s.evalNames(s.Argument(call, 2))}
		})
	}
	return constructed
}

// evalLiteralLock returns the lock that a literal such as resourcelock.LeaseLock{LeaseMeta: ...} constructs.
func (s *scanner) evalLiteralLock(literal flow.Expr, typeName string) lock {
	locks := s.Eval(literal)
	metadata := s.Fields(locks, strings.TrimSuffix(typeName, "Lock")+"Meta")
	return lock{scope: s.evalObjectScope(metadata), clients: withoutAbsent(s.Fields(locks, "Client"))}
}

func (s *scanner) addLockRequests(one *site, request model.Request, l lock, resources ...schema.GroupResource) {
	kinds := newResourceValues(resources...)
	if len(l.clients) > 0 {
		kinds = s.applyIdentity(l.clients, kinds)
	}
	s.addScopedRequests(one, request, l.scope, kinds)
}

// addTypedLockRequests adds request for each resource that the types of a lock name.
func (s *scanner) addTypedLockRequests(one *site, request model.Request, l lock) {
	if s.hasOnlyLeases() {
		s.addLockRequests(one, request, l, kubeapi.Leases)
		return
	}
	names, complete := s.evalStrings(l.types)
	for _, v := range l.types {
		if flag, _ := s.conditions.ForProgram(model.Program{}).FindFlag(v.At); v.Class == flow.Unknown && flag.Default != "" {
			names = append(names, flag.Default)
		}
	}
	if !complete {
		names = append(names, "")
		one.addUnresolved(request, nil, "the type of its lock is known only at run time")
	}
	for _, name := range names {
		for _, resource := range []schema.GroupResource{kubeapi.Leases, kubeapi.ConfigMaps, kubeapi.Endpoints} {
			if strings.Contains(cmp.Or(name, s.findDefaultLockType()), resource.Resource) {
				s.addLockRequests(one, request, l, resource)
			}
		}
	}
}

// hasOnlyLeases reports whether client-go is of a version that has dropped every other type of lock.
func (s *scanner) hasOnlyLeases() bool {
	pkg := s.Universe.Package(kubeapi.LockPackage)
	return pkg != nil && pkg.Missing == "" &&
		s.Universe.DeclNamed(pkg, "ConfigMapLock") == nil && s.Universe.DeclNamed(pkg, "configMapLock") == nil
}

var lockConstant = regexp.MustCompile(`(?:LeaderElectionResourceLock = |resourcelock\.New\()resourcelock\.(\w+)ResourceLock`)

// findDefaultLockType reads controller-runtime itself, since a vendored copy has no version.
func (s *scanner) findDefaultLockType() string {
	if pkg := s.Universe.Package(kubeapi.ControllerRuntime + "/pkg/leaderelection"); pkg != nil && pkg.Missing == "" {
		if decl := s.Universe.DeclNamed(pkg, "NewResourceLock"); decl != nil {
			if match := lockConstant.FindStringSubmatch(decl.Text()); match != nil {
				return strings.ToLower(match[1])
			}
		}
	}
	return kubeapi.Leases.Resource
}
