package silence_test

import (
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

// bothForms silences a code in the configuration, and in the second document of role.yaml.
func bothForms(t *testing.T, id string) map[string]silence.Silencer {
	t.Helper()
	text := "a: 1\r\n---\r\n# +ownerrbac:silence:code=" + id + ",reason=\"known\"\r\nb: 2"
	markers, err := silence.InYAML("role.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return map[string]silence.Silencer{
		"entry":  silence.New([]config.Silence{{Code: id, File: "role.yaml"}}, nil),
		"marker": silence.New(nil, markers),
	}
}

// leftOver counts what check, verify and preflight each say of silences that hid nothing.
func leftOver(s silence.Silencer) map[model.Commands]int {
	return map[model.Commands]int{
		model.Check:     len(s.Unused(model.Check, true)),
		model.Verify:    len(s.Idle(model.Verify, "a cluster")),
		model.Preflight: len(s.Idle(model.Preflight, "a cluster")),
	}
}

func TestEveryCodeCanBeSilenced(t *testing.T) {
	for _, code := range codes.All() {
		for form, silencer := range bothForms(t, code.ID) {
			for _, other := range codes.All() {
				for _, line := range []int{0, 4} {
					hidden := silencer.Hides(other.At(model.Position{File: "role.yaml", Line: line}, "", ""))
					if hidden != (other == code) {
						t.Errorf("the %s for %s hides %s at line %d: %t", form, code.ID, other.ID, line, hidden)
					}
				}
			}
			if silencer.Hides(code.At(model.Position{File: "other.yaml", Line: 4}, "", "")) {
				t.Errorf("the %s for %s reaches another file", form, code.ID)
			}
			for command, count := range leftOver(silencer) {
				if count > 0 {
					t.Errorf("command %d calls the %s for %s unused", command, form, code.ID)
				}
			}
		}
	}
}

func TestASilenceThatHidesNothingIsReportedByOneOfItsOwnCommands(t *testing.T) {
	for _, code := range codes.All() {
		if code == codes.UnusedSilence || code == codes.IdleSilence {
			continue
		}
		for form, silencer := range bothForms(t, code.ID) {
			total := 0
			for command, count := range leftOver(silencer) {
				if total += count; count > 0 && !code.Commands.Has(command) {
					t.Errorf("command %d judges the %s for %s, which it never reports", command, form, code.ID)
				}
			}
			if code.Commands.Has(model.Check|model.Verify|model.Preflight) && total == 0 {
				t.Errorf("no command reports the idle %s for %s", form, code.ID)
			}
		}
	}
}

func TestASilenceHidesOnlyItsOwnSite(t *testing.T) {
	finding := codes.MissingFinalizersRule.At(model.Position{File: "role.yaml", Line: 4}, "", "")
	finding.OtherSites = []model.Position{{File: "main.go", Line: 9}}
	for form, silencer := range bothForms(t, finding.Code.ID) {
		if heard := silencer.Filter(finding); len(heard) != 1 || heard[0].Position != finding.OtherSites[0] {
			t.Errorf("with the %s: %v", form, heard)
		}
	}
}
