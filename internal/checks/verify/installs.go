package verify

import (
	"cmp"

	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// Placement says in which namespace the operator is installed.
type Placement struct {
	// Chosen is the user's word, and overrides the manifests.
	Chosen string
	// Current is the kubeconfig's, for manifests that leave it open.
	Current string
}

// Installs groups the accounts of the project's manifests by the install that sets them up.
func Installs(accounts []rolematch.Account, placement Placement) []Install {
	var installs []Install
	indexes := map[string]int{}
	for _, found := range accounts {
		if _, seen := indexes[found.Install]; !seen {
			indexes[found.Install], installs = len(installs), append(installs, nil)
		}
		at, namespace := indexes[found.Install], cmp.Or(placement.Chosen, found.Namespace, placement.Current)
		account := Account{Name: found.Name, Namespace: namespace, Position: found.Position, Needs: found.Needs, Rules: found.Rules}
		installs[at] = append(installs[at], account)
	}
	return installs
}
