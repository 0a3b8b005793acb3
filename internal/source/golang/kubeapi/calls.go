package kubeapi

import (
	"go/types"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// This file is the one table of what the platform's calls ask of the API server.

// Verb is what a call does to an object and its metadata.
type Verb int

// The verbs.
const (
	Read Verb = iota
	Create
	// Update is also a patch.
	Update
	// Upsert creates the object, or changes it if it exists: an apply, or CreateOrUpdate.
	Upsert
	Delete
	// Other leaves the object alone, as a watch or a subresource does.
	Other
)

// Clients is a set of the kinds of client that have an operation.
type Clients uint8

// The kinds of client.
const (
	// Runtime is controller-runtime's client, or its cache.
	Runtime Clients = 1 << iota
	// Typed is a generated clientset, or the dynamic, metadata or scale client.
	Typed
	// Helper is a function that takes controller-runtime's client.
	Helper
)

// Operation is what one method of a client asks for. An apply may need create as well, and a cached read needs [WatchVerbs] instead.
type Operation struct {
	Clients     Clients
	Effect      Verb
	Verbs       []string
	Subresource string
	// Informs is set if the call starts an informer, whichever client it goes through.
	Informs bool
	// object is the place of the object among controller-runtime's arguments, for code that has no types.
	object int
}

// Writes reports whether the operation creates or changes an object.
func (o Operation) Writes() bool { return Create <= o.Effect && o.Effect <= Upsert }

// WatchVerbs are what an informer needs.
var WatchVerbs = []string{"list", "watch"}

func typed(verb, subresource string) Operation {
	return Operation{Clients: Typed, Effect: Other, Verbs: []string{verb}, Subresource: subresource}
}

var operations = map[string]Operation{
	"Get":    {Clients: Runtime | Typed, Effect: Read, Verbs: []string{"get"}, object: 2},
	"List":   {Clients: Runtime | Typed, Effect: Read, Verbs: []string{"list"}, object: 1},
	"Watch":  {Clients: Runtime | Typed, Effect: Other, Verbs: []string{"watch"}, object: 1},
	"Create": {Clients: Runtime | Typed, Effect: Create, Verbs: []string{"create"}, object: 1},
	"Update": {Clients: Runtime | Typed, Effect: Update, Verbs: []string{"update"}, object: 1},
	"Patch":  {Clients: Runtime | Typed, Effect: Update, Verbs: []string{"patch"}, object: 1},
	"Apply":  {Clients: Runtime | Typed, Effect: Upsert, Verbs: []string{"patch"}, object: 1},
	"Delete": {Clients: Runtime | Typed, Effect: Delete, Verbs: []string{"delete"}, object: 1},

	"DeleteAllOf":    {Clients: Runtime, Effect: Delete, Verbs: []string{"deletecollection"}, object: 1},
	"IndexField":     {Clients: Runtime, Effect: Other, Verbs: WatchVerbs, Informs: true, object: 1},
	"CreateOrUpdate": {Clients: Helper, Effect: Upsert, Verbs: []string{"get", "create", "update"}, object: 2},
	"CreateOrPatch":  {Clients: Helper, Effect: Upsert, Verbs: []string{"get", "create", "patch"}, object: 2},
	// AsReconciler has no object among its arguments: it reads one of the type that its reconciler takes.
	"AsReconciler": {Clients: Helper, Effect: Other, Verbs: []string{"get"}, object: math.MaxInt},

	"DeleteWithResult": {Clients: Typed, Effect: Delete, Verbs: []string{"delete"}},
	"DeleteCollection": typed("deletecollection", ""),
	"UpdateStatus":     typed("update", "status"), "ApplyStatus": typed("patch", "status"), "PatchStatus": typed("patch", "status"),
	"GetScale": typed("get", "scale"), "UpdateScale": typed("update", "scale"), "ApplyScale": typed("patch", "scale"),
	"GetEphemeralContainers": typed("get", "ephemeralcontainers"), "UpdateEphemeralContainers": typed("update", "ephemeralcontainers"),
	"GetLogs": typed("get", "log"), "ProxyGet": typed("get", "proxy"), "UpdateResize": typed("update", "resize"),
	"UpdateDynamic": typed("update", "dynamic"),
	"Bind":          typed("create", "binding"), "CreateToken": typed("create", "token"), "Rollback": typed("create", "rollback"),
	"Finalize": typed("update", "finalize"), "UpdateApproval": typed("update", "approval"),
	"Evict": typed("create", Eviction), "EvictV1": typed("create", Eviction), "EvictV1beta1": typed("create", Eviction),

	"Search": typed("list", ""), "SearchWithContext": typed("list", ""),
	"CreateWithEventNamespace": typed("create", ""), "CreateWithEventNamespaceWithContext": typed("create", ""),
	"UpdateWithEventNamespace": typed("update", ""), "UpdateWithEventNamespaceWithContext": typed("update", ""),
	"PatchWithEventNamespace": typed("patch", ""), "PatchWithEventNamespaceWithContext": typed("patch", ""),
}

// Eviction is the subresource that always belongs to Pods, whichever client sends it.
const Eviction = "eviction"

// OperationOf returns the row of a client's method.
func OperationOf(name string) (Operation, bool) {
	known, ok := operations[name]
	return known, ok
}

// OperationNames lists the methods that some of the clients have.
func OperationNames(clients Clients) (names []string) {
	for name, known := range operations {
		if known.Clients&clients != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ClientCallNames lists the names that [Analysis.ClientCall] knows.
func ClientCallNames() []string { return OperationNames(Runtime | Helper) }

// Subject tells how a [Service] names its resource.
type Subject uint8

// The subjects.
const (
	// Fixed resources are in the table.
	Fixed Subject = iota
	// AnObject or AKind, which may also be a resource, is an argument.
	AnObject
	AKind
	// APlural is an argument, and the REST client before it tells the group.
	APlural
	// ALock is the type of a lock for leader election, and AManager a manager's options, which may turn that on.
	ALock
	AManager
)

// Service is a function, method or type of the platform that sends requests on the program's behalf.
type Service struct {
	Cause   model.Cause
	Verbs   []string
	Subject Subject
	// Argument is the place of the subject. A type has it in Field.
	Argument  int
	Field     string
	Resources []schema.GroupResource
}

// The resources that the platform writes by itself.
var (
	CoreEvents = schema.GroupResource{Resource: "events"}
	NewEvents  = schema.GroupResource{Group: "events.k8s.io", Resource: "events"}
	Leases     = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	ConfigMaps = schema.GroupResource{Resource: "configmaps"}
	Endpoints  = schema.GroupResource{Resource: "endpoints"}

	tokenReviews  = schema.GroupResource{Group: "authentication.k8s.io", Resource: "tokenreviews"}
	accessReviews = schema.GroupResource{Group: "authorization.k8s.io", Resource: "subjectaccessreviews"}
)

func informs(subject Subject, argument int) Service {
	return Service{Cause: model.Cached, Verbs: WatchVerbs, Subject: subject, Argument: argument, Field: "Type"}
}

func locks(subject Subject, argument int, resources ...schema.GroupResource) Service {
	return Service{Cause: model.Elected, Verbs: []string{"get", "create", "update"}, Subject: subject, Argument: argument, Resources: resources}
}

// A repeated event is a patch.
func records(resources ...schema.GroupResource) Service {
	return Service{Cause: model.Recorded, Verbs: []string{"create", "patch"}, Resources: resources}
}

func reviews(resources ...schema.GroupResource) Service {
	return Service{Cause: model.Reviewed, Verbs: []string{"create"}, Resources: resources}
}

// anyInterface stands for controller-runtime's interfaces, which move between its packages, and for those that copy their methods.
const anyInterface = "*"

var services = map[function]Service{
	{BuilderPackage, "For"}: informs(AnObject, 0), {BuilderPackage, "Owns"}: informs(AnObject, 0),
	{BuilderPackage, "Watches"}: informs(AnObject, 0), {BuilderPackage, "WatchesMetadata"}: informs(AnObject, 0),
	{SourcePackage, "Kind"}: informs(AnObject, 1), {SourcePackage, "TypedKind"}: informs(AnObject, 1), {SourcePackage, "NewKindWithCache"}: informs(AnObject, 0),
	{anyInterface, "GetInformer"}: informs(AnObject, 1), {anyInterface, "GetInformerForKind"}: informs(AKind, 1),

	{ClientGo + "/dynamic/dynamicinformer", "NewFilteredDynamicInformer"}:    informs(AKind, 1),
	{ClientGo + "/metadata/metadatainformer", "NewFilteredMetadataInformer"}: informs(AKind, 1),
	{ClientGo + "/tools/cache", "NewListWatchFromClient"}:                    informs(APlural, 1),
	{ClientGo + "/tools/cache", "NewFilteredListWatchFromClient"}:            informs(APlural, 1),

	{ControllerRuntime, "NewManager"}: locks(AManager, 1), {ManagerPackage, "New"}: locks(AManager, 1),
	{ControllerRuntime + "/pkg/leaderelection", "NewResourceLock"}: locks(AManager, 2),

	{LockPackage, "New"}: locks(ALock, 0), {LockPackage, "NewWithLabels"}: locks(ALock, 0), {LockPackage, "NewFromKubeconfig"}: locks(ALock, 0),
	{LockPackage, "LeaseLock"}:     locks(Fixed, 0, Leases),
	{LockPackage, "ConfigMapLock"}: locks(Fixed, 0, ConfigMaps), {LockPackage, "EndpointsLock"}: locks(Fixed, 0, Endpoints),

	{anyInterface, "GetEventRecorderFor"}: records(CoreEvents), {anyInterface, "GetEventRecorder"}: records(NewEvents), {ManagerPackage, "GetRecorder"}: records(CoreEvents),
	{ClientGo + "/tools/record", "StartRecordingToSink"}:            records(CoreEvents),
	{ClientGo + "/tools/events", "StartRecordingToSink"}:            records(NewEvents),
	{ClientGo + "/tools/events", "StartRecordingToSinkWithContext"}: records(NewEvents),
	{ClientGo + "/tools/events", "DeprecatedNewLegacyRecorder"}:     records(CoreEvents),

	{ControllerRuntime + "/pkg/metrics/filters", "WithAuthenticationAndAuthorization"}: reviews(tokenReviews, accessReviews),
}

// ServiceOf returns the row of one of the platform's functions, methods or types.
func ServiceOf(callee flow.Callee) (Service, bool) {
	service, ok := services[function{callee.Package, callee.Name}]
	if !ok && hasPlatformTypes(callee) {
		service, ok = services[function{anyInterface, callee.Name}]
	}
	return service, ok && callee.Receiver != "WebhookBuilder"
}

// hasPlatformTypes reports whether an interface's method takes a context and an object or a kind, or takes a name and gives a recorder.
func hasPlatformTypes(callee flow.Callee) bool {
	parameters := interfaceParameters(callee)
	switch {
	case parameters == nil:
		return false
	case project.Inside(callee.Package, ControllerRuntime):
		return true
	case len(parameters) > 1:
		return flow.IsType(parameters[0].Type(), "context", "Context") && (MayBeObject(parameters[1].Type()) || inSchema(parameters[1].Type()))
	}
	results := callee.Object.(*types.Func).Signature().Results()
	return results.Len() == 1 && flow.IsType(results.At(0).Type(), ClientGo+"/tools/record", "EventRecorder") == (callee.Name == "GetEventRecorderFor")
}

// BuildsController reports whether a service gives a controller one of its watches.
func BuildsController(callee flow.Callee) bool {
	_, ok := ServiceOf(callee)
	return ok && (callee.Package == BuilderPackage || callee.Package == SourcePackage)
}

// WatchMethods lists the builder's methods that watch a kind.
func WatchMethods() (names []string) {
	Services(func(pkg, name string) {
		if pkg == BuilderPackage {
			names = append(names, name)
		}
	})
	return names
}

// Services calls visit with the package and the name of each service.
func Services(visit func(pkg, name string)) {
	for service := range services {
		visit(service.pkg, service.name)
	}
}
