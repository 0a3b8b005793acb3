package model

// ProofKind is a reason why a call needs no permission of the program's account. The values appear in the JSON report.
type ProofKind string

// The kinds of proof.
const (
	// ProofUnreachable is a call, or a value of its arguments, that no program executes.
	ProofUnreachable ProofKind = "unreachable"
	// ProofOtherIdentity is a call whose client has other credentials than the program's account.
	ProofOtherIdentity ProofKind = "other-identity"
	// ProofOpenToAll is a request that the server allows to every authenticated account.
	ProofOpenToAll ProofKind = "open-to-all"
	// ProofWrapper is a call of a method whose source is analysed, so that the calls in that method have the outcome.
	ProofWrapper ProofKind = "wrapper"
	// ProofNoRequest is a call that sends nothing, such as one on a fake client or a manager without leader election.
	ProofNoRequest ProofKind = "no-request"
	// ProofMarker is a call under a +ownerrbac:needs-nothing marker.
	ProofMarker ProofKind = "marker"
)

// Proof records that a call needs no permission for some or all of its values. Evidence.Reason has the details.
type Proof struct {
	Kind ProofKind
	// Callee is the name of the called function, method or type.
	Callee string
	Evidence
}
