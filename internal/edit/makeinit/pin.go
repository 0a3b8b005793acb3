package makeinit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"

	"golang.org/x/mod/semver"
)

// Repository is where the tool's source is, on GitHub and as a Go module.
const Repository = "ownerrbac/ownerrbac"

const (
	versionVariable = "OWNERRBAC_VERSION"
	pinned          = "bin/" + program + "-$(" + versionVariable + ")"
)

// A Makefile may export the settings of its own build, which are not the tool's.
const pinDefinition = `OWNERRBAC = ` + pinned + `
` + pinned + `:
	rm -f bin/` + program + `
	GOBIN="$(CURDIR)/bin" GOOS= GOARCH= go install -mod=mod github.com/` + Repository + `/cmd/` + program + `@$(` + versionVariable + `)
	mv bin/` + program + ` $@
	ln -s $(@F) bin/` + program + `
`

// CheckVersion refuses what does not name exactly one version of a module.
func CheckVersion(version string) error {
	if version == "" || semver.Canonical(version) != version {
		return fmt.Errorf("%q is not a whole version, such as v1.2.3", version)
	}
	return nil
}

var versionLine = regexp.MustCompile(`(?m)^(` + versionVariable + `[ \t]*[?:]?=[ \t]*)\S*`)

// pin has each rule that runs the tool install it first. A Makefile that does so already gets the new version.
func (b *build) pin(version string) (edits []model.Edit) {
	if b.defines(versionVariable) {
		for _, file := range b.files {
			if after := versionLine.ReplaceAllString(file.Text, "${1}"+version); after != file.Text {
				edits = append(edits, model.Edit{Path: file.Name, Before: []byte(file.Text), After: []byte(after)})
			}
		}
		return edits
	}
	var text strings.Builder
	text.WriteString("\n# ownerrbac is installed in bin when it is first needed.\n" + versionVariable + " ?= " + version + "\n" + pinDefinition)
	for _, rule := range b.rules {
		if b.ruleRuns(rule, func(c script.Command) bool { return c.Words[0] == program }) {
			text.WriteString(dependency(rule, strings.Join(rule.Targets, " "), pinned))
		}
	}
	return b.edits([]insertion{b.atEnd(text.String())})
}
