package codes

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

//go:embed explanations.md
var explanations string

var registry = map[string]model.Code{}

func declare(id string, severity model.Severity, commands model.Commands, options ...func(*model.Code)) model.Code {
	if _, taken := registry[id]; taken {
		panic("the code " + id + " is declared twice")
	}
	_, section, _ := strings.Cut(explanations, "\n## "+id+"\n\n")
	section, _, _ = strings.Cut(section, "\n## ")
	summary, explanation, _ := strings.Cut(strings.TrimSpace(section), "\n\n")
	explanation = strings.Join(strings.Fields(explanation), " ")
	code := model.Code{ID: id, Severity: severity, Commands: commands, Summary: summary, Explanation: explanation}
	for _, option := range options {
		option(&code)
	}
	registry[id] = code
	return code
}

func oncePerPosition(code *model.Code) { code.OncePerPosition = true }

func unread(code *model.Code) { code.Unread = true }

func numerous(code *model.Code) { code.Numerous = true }

func whole(code *model.Code) { code.Whole = true }

// Lookup returns the code with an ID.
func Lookup(id string) (model.Code, bool) {
	code, ok := registry[id]
	return code, ok
}

// All returns every code, sorted by ID.
func All() []model.Code {
	return slices.SortedFunc(maps.Values(registry), func(a, b model.Code) int { return cmp.Compare(a.ID, b.ID) })
}
