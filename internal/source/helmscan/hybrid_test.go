package helmscan_test

import (
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
)

func TestWatchesSettleOnlyTheOwnersThatAreReadFromThem(t *testing.T) {
	unresolved := func(origin string) model.Finding {
		return model.Finding{Code: codes.UnresolvedOwner, Message: origin, Chain: []model.Step{{Position: model.Position{File: origin}}}}
	}
	ofGo := model.Source{BlockingSites: 2, Findings: []model.Finding{
		unresolved("github.com/operator-framework/helm-operator-plugins/pkg/watches/watches.go"),
		unresolved("internal/controller/widget.go"),
	}}
	settled := helmscan.SettleHybrid(ofGo, model.Source{Ownerships: []model.Ownership{{Blocking: true}}})
	if len(settled.Findings) != 1 || settled.Findings[0].Message != "internal/controller/widget.go" || settled.ResolvedSites != 1 {
		t.Errorf("with watches: %+v", settled)
	}
	if unsettled := helmscan.SettleHybrid(ofGo, model.Source{}); len(unsettled.Findings) != 2 {
		t.Errorf("with no watches file: %+v", unsettled)
	}
}
