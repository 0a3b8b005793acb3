package helmscan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// addOwnRequests adds what the operator itself sends for a watch. What a hybrid sends besides is in its Go source.
func (s *scan) addOwnRequests(w watch) {
	s.ask(w, model.Request{Cause: model.Cached, Kind: w.GroupVersionKind, Verbs: []string{"list", "watch"}}, "the operator's watch", "")
	s.ask(w, model.Request{Kind: w.GroupVersionKind, Verbs: []string{"get", "update"}}, "the operator's read and its finalizer", "")
	s.ask(w, model.Request{Kind: w.GroupVersionKind, Subresource: "status", Verbs: []string{"update"}}, "the status of the release", "")
	if s.hybrid {
		return
	}
	const elects, guards = "behind the flag --leader-elect", "behind the flag --metrics-require-rbac"
	event := schema.GroupVersionKind{Version: "v1", Kind: "Event"}
	if len(w.OverrideValues) > 0 {
		s.ask(w, model.Request{Cause: model.Recorded, Kind: event, Verbs: []string{"create", "patch"}}, "the warning of overridden values", "")
	}
	lease := schema.GroupVersionKind{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"}
	s.ask(w, model.Request{Cause: model.Elected, Kind: lease, Verbs: []string{"get", "create", "update"}}, "leader election", elects)
	s.ask(w, model.Request{Cause: model.Elected, Kind: event, Verbs: []string{"create"}}, "leader election, which announces each new leader", elects)
	for _, review := range []schema.GroupVersionKind{
		{Group: "authentication.k8s.io", Version: "v1", Kind: "TokenReview"}, {Group: "authorization.k8s.io", Version: "v1", Kind: "SubjectAccessReview"},
	} {
		s.ask(w, model.Request{Cause: model.Reviewed, Kind: review, Verbs: []string{"create"}}, "the check of who reads the metrics", guards)
	}
}

func (s *scan) ask(w watch, request model.Request, reason, condition string) {
	request.Evidence = model.Evidence{Site: w.position, Programs: []model.Program{{}}, Reason: reason, Condition: condition}
	s.source.Requests = append(s.source.Requests, request)
	s.source.Calls.Resolved++
}

// addUnresolved records a request that cannot be evaluated, once for each site and cause.
func (s *scan) addUnresolved(open model.OpenRequest, message string) {
	isSame := func(other model.OpenRequest) bool { return other.Site == open.Site && other.Cause == open.Cause }
	if slices.ContainsFunc(s.source.Open, isSame) {
		return
	}
	s.source.Calls.Unresolved++
	s.source.Open = append(s.source.Open, open)
	s.source.Unresolved = model.AppendFindings(s.source.Unresolved, codes.UnresolvedCall.At(open.Site, message, "Grant it by hand."))
}

// formatCondition returns the condition of a request that the chart sends only under the given assumptions.
func formatCondition(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return "switched on by " + strings.Join(conditions, " and ")
}
