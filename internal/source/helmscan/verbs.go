package helmscan

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// crdVerbs are for crds/: Helm creates each file and waits until it is established.
var crdVerbs = []string{"create", "get"}

// releaseVerbs are those of Helm's storage. helm-operator reads it through an informer.
func releaseVerbs(hybrid bool) []string {
	verbs := []string{"create", "delete", "get", "list", "update"}
	if hybrid {
		return verbs
	}
	return append(verbs, "watch")
}

// verbsFor lists, sorted, what the operator does to a rendered object. It is
// empty for one that is never sent.
func verbsFor(o object, w watch, hybrid bool) []string {
	if o.hook != nil {
		return hookVerbs(o, hybrid)
	}
	// Get finds conflicts, patch upgrades, and update is the forced rollback of a failed upgrade.
	verbs := []string{"create", "get", "patch", "update"}
	if !o.keep {
		verbs = append(verbs, "delete")
	}
	if w.watchesDependents() {
		verbs = append(verbs, "list", "watch")
	}
	slices.Sort(verbs)
	return verbs
}

func hookVerbs(o object, hybrid bool) []string {
	switch {
	case len(chart.HookEvents(*o.hook)) == 0 && !isOpen(*o.hook):
		return nil
	case o.kind.Kind == "CustomResourceDefinition":
		return []string{"create"}
	}
	// A hook is deleted before it runs again, or after.
	verbs := []string{"create", "delete"}
	if hybrid {
		// Helm then polls until it is gone, which helm-operator's own client cannot do.
		verbs = append(verbs, "get")
	}
	if o.kind.Kind == "Job" || o.kind.Kind == "Pod" {
		verbs = append(verbs, "list", "watch")
	}
	return verbs
}
