package needs

import (
	"cmp"
	"fmt"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// The purposes, in the order of a report. Each has an entry in the table below.
const (
	// BlockOwner is update on the owner's finalizers.
	BlockOwner model.Purpose = iota
	// ChangeReferences is delete on a dependent whose references change.
	ChangeReferences
	// ManageRendered is what Helm does to a kind that a chart renders.
	ManageRendered
	// Watch is list and watch on a kind that a controller caches.
	Watch
	// Cache is list and watch for any informer, as the whole role has it.
	Cache
	// Send is what a call of a client sends.
	Send
	// Elect is leader election, in the operator's own namespace.
	Elect
	// Record is writing events.
	Record
	// Review is checking the tokens and the access of those who call the operator.
	Review
	// Delegate is holding what a role grants, in order to write or to bind it.
	Delegate
	// Secondary is a permission that the server authorizes while it handles another request.
	Secondary
	// NumPurposes counts those above.
	NumPurposes
)

// Description is all that differs between purposes. In its texts, %s stands for the kind.
type Description struct {
	// Name is the purpose's in JSON.
	Name string
	// Flag has the rules written; it is empty if they always are.
	Flag string
	// Code is that of a gap.
	Code model.Code

	reason string
	// refusal is the cluster's answer, where it is not the authorizer's.
	refusal string
	// fillFlag is what a gap that the plan can fill still takes on the command line.
	fillFlag string
	// perProgram keeps one program's certainty, or its marker, from another's role.
	perProgram bool
	// certain words a gap that is an error, and possible one that depends on the cluster or on a value.
	certain, possible wording
}

// wording ends the message of a gap, and says how to ask for a rule that is written only on request.
type wording struct{ because, request string }

const requestDelete = "Run `ownerrbac --allow-delete`, mark the statement with +ownerrbac:allow-delete, " +
	"or set the references only on creation."

var purposes = map[model.Purpose]Description{
	BlockOwner: {
		Name: "block-owner", Code: codes.MissingFinalizersRule, reason: "A blocking reference names the owner %s",
		refusal: "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on",
	},
	ChangeReferences: {
		Name: "change-references", Code: codes.MissingDeleteRule, Flag: "--allow-delete", perProgram: true,
		reason:   "The owner references of an existing %s change",
		refusal:  "cannot set an ownerRef on a resource you can't delete",
		certain:  wording{", and changes the owner references of an existing %s", requestDelete},
		possible: wording{", needed if the %s exists already with other owner references", requestDelete},
	},
	ManageRendered: {
		Name: "manage-rendered", Code: codes.MissingChartRule, Flag: "--chart-kinds", fillFlag: " --chart-kinds",
		reason:  "A chart renders %s",
		certain: wording{", and its chart renders the kind %s", "Run `ownerrbac --chart-kinds`."},
		possible: wording{", needed once the chart's %s is switched on",
			"Run `ownerrbac --chart-kinds`. To have this fail the check, run `ownerrbac check --chart-kinds`."},
	},
	Watch:     {Name: "watch", Code: codes.WatchForbidden, reason: "A controller watches %s"},
	Cache:     requested("watch", "The program watches or caches %s"),
	Send:      requested("call", "The program sends requests for %s"),
	Elect:     requested("leader-election", "Leader election writes %s"),
	Record:    requested("event", "A recorder writes %s"),
	Review:    requested("review", "The program checks its callers with %s"),
	Delegate:  requested("delegate", "The program writes or binds a role, which takes this permission on %s"),
	Secondary: requested("secondary", "The server also authorizes this permission on %s"),
}

func requested(name, reason string) Description {
	return Description{Name: name, Code: codes.MissingPermission, Flag: "--all", fillFlag: " --all", reason: reason}
}

// Describe returns the description of a need's purpose.
func Describe(need model.Need) Description { return purposes[need.Purpose] }

// Reason says in a few words what the source does that needs the permission.
func Reason(need model.Need) string {
	return fmt.Sprintf(Describe(need).reason, cmp.Or(need.Kind.Kind, need.Resource, need.URL))
}

func wordingOf(need model.Need) wording {
	if need.Severity == model.Error {
		return Describe(need).certain
	}
	return Describe(need).possible
}
