package model_test

import (
	"reflect"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

func TestAppendFindings(t *testing.T) {
	type findings = []model.Finding
	plain, once := model.Code{ID: "plain"}, model.Code{ID: "once", OncePerPosition: true}
	here, there := model.Position{File: "a", Line: 1}, model.Position{File: "a", Line: 2}
	first := plain.At(here, "message", "fix")
	graver := first
	graver.Severity = model.Error
	distinct := findings{
		first, plain.At(there, "message", "fix"), plain.At(here, "other", "fix"), plain.At(here, "message", "other"),
		once.At(here, "message", "fix"),
	}
	for name, test := range map[string]struct{ more, want findings }{
		"repeats":          {distinct, distinct},
		"reworded":         {findings{once.At(here, "other", "other")}, distinct},
		"the graver stays": {findings{graver, first}, append(findings{graver}, distinct[1:]...)},
	} {
		got := model.AppendFindings(model.AppendFindings(nil, distinct...), test.more...)
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
