package verify

import (
	"fmt"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

func absentAccount(account Account) model.Finding {
	return codes.AccountNotFound.At(account.Position, "the cluster has no service account "+account.String(),
		"install the operator, or name its account with --namespace and --service-account")
}

// about starts a finding as check would give it for a need that no role grants.
func about(need model.Need) model.Finding {
	finding := needs.Findings([]model.Gap{{Need: need}})[0]
	return model.Finding{
		Code: finding.Code, Severity: finding.Severity, ClusterError: finding.ClusterError,
		Position: finding.Position, OtherSites: finding.OtherSites,
	}
}

func denied(account Account, need model.Need, namespace string) model.Finding {
	finding, place, role := about(need), "in the namespace "+namespace, "a role"
	if namespace == "" {
		place, role = "across the cluster", "a ClusterRole"
	}
	finding.Message = fmt.Sprintf("the service account %s lacks %s, %s", account, need, place)
	finding.Fix = fmt.Sprintf("run `%s` and deploy again, or add this to %s that is bound to the account",
		strings.TrimSpace("ownerrbac "+needs.Describe(need).Flag), role)
	finding.Paste = rbacrule.YAML(need)
	return finding
}

func grantedInOwnNamespaceOnly(account Account, need model.Need) model.Finding {
	finding := about(need)
	finding.Severity = model.Warning
	finding.Message = fmt.Sprintf("the service account %s may watch every %s, but holds %s in its own namespace and not in all", account, need.Kind.Kind, need)
	finding.Fix = "grant it through a ClusterRoleBinding, or name the namespaces where the operator works with --watch-namespace"
	return finding
}

func unservedOwner(need model.Need, servedVersions []string, known kinds.Info) model.Finding {
	finding := about(need)
	finding.Code = codes.OwnerNotServed
	finding.Message = fmt.Sprintf("the cluster does not serve the owner %s of %s", need.Kind.Kind, strings.TrimSuffix(need.Kind.GroupVersion().String(), "/"))
	finding.ClusterError = "cannot set blockOwnerDeletion in this case because cannot find RESTMapping"
	switch {
	case len(servedVersions) > 0:
		finding.Fix = "name a version that it serves: " + strings.Join(servedVersions, ", ")
	case known.BuiltIn:
		finding.Fix = "name a kind that this version of Kubernetes serves"
	case known.Own:
		finding.Fix = "install the operator's CRD"
	default:
		// With no such owner in the cluster, the code that would name one may never run.
		finding.Severity, finding.Fix = model.Warning, "install that API, unless the operator does without it on this cluster"
	}
	return finding
}

func otherPlural(need model.Need, assumed, served string) model.Finding {
	return codes.PluralDiffers.At(about(need).Position,
		fmt.Sprintf("the cluster serves %s as %q, so a rule for %q grants nothing", need.Kind.Kind, served, assumed),
		"give the plural under kinds in .ownerrbac.yaml, and run `ownerrbac`")
}
