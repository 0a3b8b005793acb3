package codes_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// Users' silences and scripts name these, so none may ever leave the list.
const released = `
account-not-found added ambiguous-role ansible-operator assumed-namespace before-crd before-namespace
beside-crd cluster-owner-in-role deprecated-api empty-owner-kind idle-silence install-does-not-build
install-not-read invalid-resource marker-not-written missing-chart-dependency missing-chart-rule
missing-delete-rule missing-finalizers-rule namespaced-owner not-a-manifest not-in-scheme open-chart-kind
optional-api-watch other-watches-file owner-not-served plural-differs program-without-role removed-api
removed-owner-version rule-will-not-last scan-failed scheme-too-late source-not-read stale-marker
unknown-dependent-scope unknown-owner-kind unlisted-module unneeded-rule unread-crd unread-dependency
unread-file unreadable-chart unreadable-install unresolved-dependent unresolved-owner unserved-api
unserved-chart-kind unshipped-kind unused-silence watch-forbidden`

func TestReleasedCodesRemain(t *testing.T) {
	for id := range strings.FieldsSeq(released) {
		if _, ok := codes.Lookup(id); !ok {
			t.Errorf("%s is gone", id)
		}
	}
}

func TestDeclarationsAreComplete(t *testing.T) {
	wellFormed := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, code := range codes.All() {
		if !wellFormed.MatchString(code.ID) {
			t.Errorf("%q is malformed", code.ID)
		}
		if code.Commands == 0 || code.Summary == "" || code.Explanation == "" {
			t.Errorf("%s lacks its commands, summary or explanation", code.ID)
		}
	}
}

func TestEveryExplanationHasItsCode(t *testing.T) {
	text, err := os.ReadFile("explanations.md")
	if err != nil {
		t.Fatal(err)
	}
	if sections := strings.Count(string(text), "\n## "); sections != len(codes.All()) {
		t.Errorf("explanations.md has %d sections for %d codes", sections, len(codes.All()))
	}
}
