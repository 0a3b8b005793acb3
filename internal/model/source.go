package model

import "k8s.io/apimachinery/pkg/runtime/schema"

// Program is one executable of the project.
type Program struct {
	// Dir holds the main package, relative to the root. It is empty for a Helm
	// operator, and for Go code with no main package.
	Dir string
}

// Evidence ties a conclusion to the source.
type Evidence struct {
	// Site is the line to show first. It lies in the project wherever one can.
	Site Position
	// Chain leads from the origin, such as the owner's type, to the site.
	Chain []Step
	// Programs are those that run the site.
	Programs []Program
	// Reason says what the site of a [Request] does, such as "a cached Get".
	Reason string
	// When is the condition under which Programs run the site.
	When Condition
	// Condition makes a [Request] optional for a reason that is no setting of the program, such as a value of an operand's chart.
	Condition string
	// OneObject is set if the site of a [Request] wants a single object, whatever its cache asks for.
	OneObject bool
	// Severity is that of a need with no other evidence. Package needs sets it.
	Severity Severity
	// Version is that of the kind at this site. Package needs sets it.
	Version string
	// Exact is the need of this site alone, with its namespace, names and alternatives. Package needs sets it for a [Request].
	Exact *Need
}

// Ownership is an owner reference that the source builds.
type Ownership struct {
	// Owner is the kind that the reference names. An empty Version is unknown.
	Owner schema.GroupVersionKind
	// Resource is the owner's plural, where a marker gives it.
	Resource string
	// Spelled is set when the kind was written out as text, not derived from a
	// registered Go type, and so may name a kind that does not exist.
	Spelled  bool
	Blocking bool
	// Dependents are the kinds known to carry the reference.
	Dependents []schema.GroupVersionKind
	Evidence
}

// Adoption is a change to the references of an object that may exist already.
type Adoption struct {
	Dependent schema.GroupVersionKind
	// Certain is set when the references change on the code's ordinary path:
	// the object was read from the cluster, and the program does not create
	// that kind with the same reference. Otherwise it depends on the cluster.
	Certain bool
	// Requested is set when a marker asks for the delete rule to be written.
	Requested bool
	Evidence
}

// Scope says where the objects of a kind live.
type Scope int

// The scopes.
const (
	UnknownScope Scope = iota
	Namespaced
	ClusterScoped
)

// DeclaredKind is what Go source says about a kind that it registers.
type DeclaredKind struct {
	Kind schema.GroupVersionKind
	// Plural is empty unless a marker on the type names it.
	Plural   string
	Scope    Scope
	Position Position
}

// Source is what a scan of Go or Helm source found.
type Source struct {
	Programs   []Program
	Ownerships []Ownership
	Adoptions  []Adoption
	// Managed are the kinds that a Helm operator's charts can render.
	Managed []ManagedKind
	// Requests, Open, Calls and Unresolved, which holds a finding for each open request, count only for the whole role.
	Unresolved []Finding
	Requests   []Request
	Open       []OpenRequest
	Calls      Calls
	// Proofs say why calls need no permission.
	Proofs []Proof
	// Allowed are the strong permissions that may be written, and Kept the grants that need no call.
	Allowed, Kept []Grant
	// Declared holds the registered Go types of every group named above.
	Declared []DeclaredKind
	Findings []Finding
	Silences []Silence
	// BlockingSites counts the places that build a blocking reference, and
	// ResolvedSites those among them whose every owner is known with no marker.
	BlockingSites, ResolvedSites int
}

// ManagedKind is a kind that a Helm operator installs, and so must be allowed to manage.
type ManagedKind struct {
	Kind  schema.GroupVersionKind
	Verbs []string
	// Condition says what switches the kind on; it is empty if the defaults do.
	Condition string
	Evidence
}
