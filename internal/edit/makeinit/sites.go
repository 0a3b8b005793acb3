package makeinit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
)

// insertion is text to add at an offset of a file.
type insertion struct {
	file *makefile.File
	at   int
	text string
}

// shippers returns the targets of a Helm scaffold that send the role somewhere, as far as they exist.
func (b *build) shippers() []string {
	return slices.DeleteFunc([]string{"deploy", "bundle", "build-installer"}, func(target string) bool { return b.mainRule(target) == nil })
}

var prerequisiteVariable = regexp.MustCompile(`\$[({]?[<^+?]`)

// beforeShippers returns what the targets still lack.
func (b *build) beforeShippers(targets []string) (missing []insertion) {
	for _, target := range targets {
		shipper := b.mainRule(target)
		added := insertion{shipper.File, shipper.AfterColon, " " + program}
		if rest := shipper.File.Text[added.at:]; rest != "" && !slices.Contains([]byte(" \t\r\n"), rest[0]) {
			added.text += " "
		}
		// A new prerequisite would change what such a recipe works on.
		if usesPrerequisites(shipper) {
			added = insertion{shipper.File, shipper.Header.End, call}
		}
		if !b.reachesTool(target) && !slices.Contains(missing, added) {
			missing = append(missing, added)
		}
	}
	return missing
}

// mainRule returns the rule that holds a target's recipe, else its last rule, else nil.
func (b *build) mainRule(target string) (main *makefile.Rule) {
	for _, candidate := range b.rules {
		if slices.Contains(candidate.Targets, target) && (main == nil || len(main.Recipe) == 0 || len(candidate.Recipe) > 0) {
			main = candidate
		}
	}
	return main
}

func (b *build) reachesTool(target string) bool {
	for reached := range b.reachable(target) {
		if b.ruleRunsTool(reached) || slices.Contains(reached.Prerequisites, program) {
			return true
		}
	}
	return false
}

func usesPrerequisites(rule *makefile.Rule) bool {
	return slices.ContainsFunc(rule.Recipe, func(at makefile.Line) bool { return prerequisiteVariable.MatchString(at.Text) })
}

// dependency returns a line that gives a rule's targets one more prerequisite, and leaves its recipe's $< and $^ as they are.
func dependency(rule *makefile.Rule, target, prerequisite string) string {
	colon := ":"
	if strings.HasSuffix(rule.File.Text[:rule.AfterColon], "::") {
		colon = "::"
	}
	if usesPrerequisites(rule) {
		colon += " |"
	}
	return target + colon + " " + prerequisite + "\n"
}

// checkHook defines a target that checks, and hangs it on the project's own. It is empty if the project has none.
func (b *build) checkHook() (text, target string) {
	for _, target := range []string{"verify", "lint", "check"} {
		if rule := b.mainRule(target); rule != nil && b.mainRule(checkTarget) == nil {
			return checkDefinition + dependency(rule, target, checkTarget), target
		}
	}
	return "", ""
}
