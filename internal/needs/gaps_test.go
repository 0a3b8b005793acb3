package needs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

func TestGapsOfOneRuleShareAFindingUnlessTheirLinesDiffer(t *testing.T) {
	need := model.Need{Kind: kind("apps/v1 Deployment"), Resource: "deployments/finalizers", Verbs: []string{"update"}, Write: true, Evidence: []model.Evidence{at(1)}}
	role := func(file string) model.Role { return model.Role{Position: model.Position{File: file}, Kind: "Role"} }
	var got []string
	for _, finding := range needs.Findings([]model.Gap{
		{Need: need, Role: role("dist/install.yaml"), Regenerate: "make installer", Paste: "unused"},
		{Need: need, Role: role("chart/role.yaml"), Reason: "it is computed", Paste: "lines"},
		{Need: need, Role: role("role.yaml"), Filled: true},
		{Need: need, Role: role("role.go"), Paste: "other lines"},
	}) {
		got = append(got, fmt.Sprint(finding.Chain, " ", finding.Fix, " ", finding.Paste))
	}
	want := []string{
		"[{dist/install.yaml Role does not grant it} {chart/role.yaml Role does not grant it: it is computed} {role.yaml Role does not grant it}] " +
			"Run `ownerrbac`, then add the lines below to chart/role.yaml, then run `make installer`. lines",
		"[{role.go Role does not grant it}] Add the lines below to role.go. other lines",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEveryPurposeIsDescribed(t *testing.T) {
	for purpose := range needs.NumPurposes {
		need := model.Need{Purpose: purpose, Kind: kind("v1 Pod")}
		about := needs.Describe(need)
		if about.Name == "" || about.Code.ID == "" && !needs.IsRequested(need) || !strings.Contains(needs.Reason(need), " Pod") {
			t.Errorf("purpose %d lacks its name, code or reason in purposes.go", purpose)
		}
	}
}
