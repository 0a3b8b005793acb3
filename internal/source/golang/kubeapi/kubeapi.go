// Package kubeapi models Kubernetes' Go libraries and controller-runtime for the flow
// analysis: their client calls, their kinds and schemes, and their owner references.
package kubeapi

import (
	"go/types"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// The packages that are modelled.
const (
	MetaV1              = "k8s.io/apimachinery/pkg/apis/meta/v1"
	ApplyConfigurations = "k8s.io/client-go/applyconfigurations"
	ApplyMetaV1         = ApplyConfigurations + "/meta/v1"
	ControllerRuntime   = "sigs.k8s.io/controller-runtime"
	ControllerUtil      = ControllerRuntime + "/pkg/controller/controllerutil"
	ClientPackage       = ControllerRuntime + "/pkg/client"
	ReconcilePackage    = ControllerRuntime + "/pkg/reconcile"
	BuilderPackage      = ControllerRuntime + "/pkg/builder"
	CachePackage        = ControllerRuntime + "/pkg/cache"
	ClusterPackage      = ControllerRuntime + "/pkg/cluster"
	ManagerPackage      = ControllerRuntime + "/pkg/manager"
	SourcePackage       = ControllerRuntime + "/pkg/source"
	ClientGo            = "k8s.io/client-go"
	LockPackage         = ClientGo + "/tools/leaderelection/resourcelock"
	RESTPackage         = ClientGo + "/rest"

	Unstructured = MetaV1 + "/unstructured"

	schemaPackage = "k8s.io/apimachinery/pkg/runtime/schema"
	metaPackage   = "k8s.io/apimachinery/pkg/api/meta"
)

// The names of a reference's flag and of an object's references, in Go and in JSON.
const (
	BlockFlag     = "BlockOwnerDeletion"
	BlockKey      = "blockOwnerDeletion"
	ReferencesKey = "ownerReferences"
)

// The model's own classes of value.
const (
	// GVK is a group, version and kind, any of which may hold a [flow.Hole]. [GVKOf] reads it.
	GVK = flow.Modelled + iota
	// ExistingRefs is the owner references that the object Of carries, or a part of them.
	ExistingRefs
	// mapping is a RESTMapping of the GVK Of.
	mapping
	// listItems is a slice whose elements are the value Of.
	listItems
	// Free is the first of the classes that a scan may use for values which it keeps to itself.
	Free
)

// Analysis is the flow analysis, with the questions that only Kubernetes gives a meaning.
type Analysis struct {
	*flow.Analysis
	// ReplacesClient reports whether any code may set a manager's NewClient option.
	ReplacesClient func() bool

	schemes   map[*goload.Package]*registrations
	generated map[*goload.Package]bool
	// programReducers holds one reducer of trails for each list of programs that run a site.
	programReducers map[string]func(*flow.Trail) []model.Program
}

// platform is the [flow.Model].
type platform struct{ *Analysis }

// New returns an analysis of the universe.
func New(universe *goload.Universe) *Analysis {
	// These say what an object or a client is, so they are asked for even where no source names them.
	universe.KeepMembers("Group", "Version", "Kind", "APIVersion", "GroupVersion", BlockFlag, "GetObjectKind", "GetUID", "Watch", "Object", "DeepCopy",
		"Get", "List", "Create", "Update", "Patch", "Items", "Informer", "Lister", "Resource", "Reconcile",
		// Without its only method, runtime.ApplyConfiguration would look like the type any, through which a callee can write.
		"IsApplyConfiguration")
	a := &Analysis{schemes: map[*goload.Package]*registrations{}, generated: map[*goload.Package]bool{}}
	a.programReducers = map[string]func(*flow.Trail) []model.Program{}
	a.Analysis, a.ReplacesClient = flow.New(universe, contentModel{platform{a}}), sync.OnceValue(a.findClientOption)
	return a
}

func (platform) IsPart(embedded types.Type) bool { return flow.InPackage(embedded, MetaV1) }

func (platform) IsEvent(parameter types.Type) bool {
	return flow.InPackage(parameter, ReconcilePackage) || flow.InPackage(parameter, ControllerRuntime+"/pkg/event")
}
