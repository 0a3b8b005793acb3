package served

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// Objection returns the finding, with no position, for a built-in kind that is not Current.
func (c Cluster) Objection(kind schema.GroupVersionKind) (model.Finding, bool) {
	api, name := Catalog()[kind], Name(kind)
	finding := model.Finding{Code: codes.UnservedAPI, Severity: model.Error, ClusterError: NoMatch(kind)}
	switch c.StateOf(kind) {
	case Current, Foreign:
		return model.Finding{}, false
	case Deprecated:
		finding.Code, finding.Severity = codes.DeprecatedAPI, model.Warning
		finding.Message = fmt.Sprintf("%s is deprecated since Kubernetes %s and removed in %s", name, api.Deprecated, api.Removed)
		finding.ClusterError = fmt.Sprintf("%s is deprecated in v%s+, unavailable in v%s+", name, api.Deprecated, api.Removed)
		finding.Fix = moveOn(Replacement(kind))
	case Removed:
		finding.Code = codes.RemovedAPI
		finding.Message = fmt.Sprintf("%s was removed in Kubernetes %s", name, api.Removed)
		finding.Fix = moveOn(Replacement(kind))
	case TooNew:
		finding.Message = fmt.Sprintf("%s is not served before Kubernetes %s", name, api.Introduced)
		finding.Fix = fmt.Sprintf("Use a version that %s serves, or require Kubernetes %s.", c, api.Introduced)
	case Disabled:
		finding.Message = fmt.Sprintf("%s is off by default on %s", name, c)
		finding.Fix = "Use a stable version, or make it optional: it takes the API server's --runtime-config."
	case Unknown:
		finding.Message = fmt.Sprintf("%s is no API of %s", name, c)
		finding.Fix = "Correct the apiVersion or the kind."
	}
	return finding, true
}

func moveOn(replacement schema.GroupVersionKind) string {
	if replacement.Empty() {
		return "Do without it: the kind has no successor."
	}
	return fmt.Sprintf("Move to %s; its fields may differ.", Name(replacement))
}
