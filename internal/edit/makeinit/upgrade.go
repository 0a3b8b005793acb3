package makeinit

import (
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// checkThroughMacro matches a check that passes when the program is not installed. Its group holds the user's flags.
var checkThroughMacro = regexp.MustCompile(`\$\(call ` + macro + `,\s*check((?:\s.*)?)\)`)

// upgradeCheckTarget returns the edits that make the recipe of the check target run checkCommand.
func (b *build) upgradeCheckTarget() (edits []model.Edit) {
	for _, file := range b.files {
		text := file.Text
		for _, rule := range slices.Backward(file.Rules) {
			if !slices.Contains(rule.Targets, checkTarget) {
				continue
			}
			for _, line := range slices.Backward(rule.Recipe) {
				if span := checkThroughMacro.FindStringSubmatchIndex(text[line.Start:line.End]); span != nil {
					flags := text[line.Start+span[2] : line.Start+span[3]]
					text = text[:line.Start+span[0]] + checkCommand + flags + text[line.Start+span[1]:]
				}
			}
		}
		if text != file.Text {
			edits = append(edits, model.Edit{Path: file.Name, Before: []byte(file.Text), After: []byte(text)})
		}
	}
	return edits
}
