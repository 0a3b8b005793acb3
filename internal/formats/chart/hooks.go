package chart

import (
	"slices"
	"strings"
)

// HookAnnotation makes an object a hook.
const HookAnnotation = "helm.sh/hook"

var hookEvents = []string{
	"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete",
}

// HookEvents lists the events in a release's life at which a hook runs. A test is none of them. Helm drops
// an object whose annotation has a name that it does not know, such as Helm 2's crd-install, so that has none either.
func HookEvents(annotation string) (events []string) {
	for name := range strings.SplitSeq(strings.ToLower(annotation), ",") {
		switch name = strings.TrimSpace(name); {
		case slices.Contains(hookEvents, name):
			events = append(events, name)
		case name != "test" && name != "test-success":
			return nil
		}
	}
	return events
}
