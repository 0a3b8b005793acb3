package needs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// Findings reports open gaps: one finding for all the roles that lack the same
// rule. A gap with no role stands for a project in which none was found.
func Findings(gaps []model.Gap) []model.Finding {
	var alike [][]model.Gap
	for _, gap := range gaps {
		if i := slices.IndexFunc(alike, func(others []model.Gap) bool { return fits(gap, others) }); i >= 0 {
			alike[i] = append(alike[i], gap)
		} else {
			alike = append(alike, []model.Gap{gap})
		}
	}
	var findings []model.Finding
	for _, group := range alike {
		findings = append(findings, gapFinding(group))
	}
	return findings
}

// fits reports whether a gap can share the finding of others, which has room for one text to paste.
func fits(gap model.Gap, others []model.Gap) bool {
	own, theirs := linesToPaste(gap), linesToPaste(others...)
	need, other := gap.Need, others[0].Need
	return need.Purpose == other.Purpose && need.Resource == other.Resource && need.Strong == other.Strong && gap.Fix == others[0].Fix &&
		(!IsRequested(need) || need.Severity == other.Severity) && need.String() == other.String() && (own == "" || theirs == "" || own == theirs)
}

// linesToPaste returns those of the first gap that no command fills.
func linesToPaste(gaps ...model.Gap) string {
	for _, gap := range gaps {
		if gap.Paste != "" && !gap.Filled && (gap.Regenerate == "" || gap.NewRole) && (gap.Need.Write || gap.Role == model.Role{}) {
			return gap.Paste
		}
	}
	return ""
}

func gapFinding(gaps []model.Gap) model.Finding {
	need := gaps[0].Need
	because := strings.Replace(wordingOf(need).because, "%s", need.Kind.Kind, 1)
	finding := model.Finding{
		Code:         Describe(need).Code,
		Severity:     errorIf(need.Write || need.Severity == model.Error),
		Position:     gaps[0].Role.Position,
		Message:      "the operator lacks " + need.String() + because,
		ClusterError: refusal(need),
		Fix:          advice(gaps),
		Paste:        linesToPaste(gaps...),
	}
	if IsRequested(need) {
		describeRequested(&finding, gaps)
	}
	if need.Strong != "" {
		finding.Code = codes.MissingStrongPermission
		finding.Fix, finding.Paste = strongAdvice(need)
	}
	if sites := need.Sites(); len(sites) > 0 {
		finding.Position, finding.OtherSites = sites[0], sites[1:]
		if need.Purpose != BlockOwner && !IsRequested(need) {
			finding.Chain = slices.Clone(need.Evidence[0].Chain)
		}
		if len(sites) > 1 {
			finding.Chain = append(finding.Chain, model.Step{Note: "also needed by " + model.ListSites(sites[1:])})
		}
	}
	if need.DefaultPlural {
		finding.Chain = append(finding.Chain, model.Step{Note: need.DefaultPluralNote()})
	}
	if gaps[0].Role == (model.Role{}) {
		finding.Message = "the operator needs " + need.String() + ", and no manifest holds its role"
		if !need.Write {
			finding.Severity = min(need.Severity, model.Warning)
		}
		return finding
	}
	for _, gap := range gaps {
		finding.Subjects = model.MergeSubjects(finding.Subjects, gap.Subjects)
		finding.Chain = append(finding.Chain, describeGap(gap))
	}
	return finding
}

// describeRequested gives a finding what is particular to the whole role.
func describeRequested(finding *model.Finding, gaps []model.Gap) {
	need := gaps[0].Need
	if need.Namespace.IsConfined() && !need.RequiresClusterRole() {
		finding.Message += ", " + need.Namespace.Describe()
	}
	if finding.Severity = need.Severity; len(need.Evidence) > 0 {
		finding.Message += ", for " + need.Evidence[0].Because()
	}
	for _, alternative := range need.Alternatives {
		finding.Chain = append(finding.Chain, model.Step{Note: alternative.String() + " would suffice instead"})
	}
	for _, gap := range gaps {
		for _, verb := range need.Verbs {
			finding.Facts = append(finding.Facts, fmt.Sprintf("%s lacks %s on %s", gap.Role.Position.File, verb, need.Target()))
		}
	}
}

func refusal(need model.Need) string {
	// Helm looks an object up before it writes it.
	verb := need.Verbs[max(slices.Index(need.Verbs, "get"), 0)]
	forbidden := fmt.Sprintf("cannot %s resource %q in API group %q", verb, need.Resource, need.Kind.Group)
	switch {
	case need.Purpose == Delegate:
		return "is attempting to grant RBAC permissions not currently held"
	case need.URL != "":
		return fmt.Sprintf("cannot %s path %q", verb, need.URL)
	}
	return cmp.Or(Describe(need).refusal, forbidden)
}

// describeGap returns the step that names the role of gap. A role that only the planned edit has is on no line yet.
func describeGap(gap model.Gap) model.Step {
	step := model.Step{Position: gap.Role.Position, Note: lack(gap)}
	if gap.NewRole && gap.Filled {
		step.Position = model.Position{File: gap.Role.Position.File}
	}
	return step
}

func lack(gap model.Gap) string {
	lacks := gap.Role.String() + " does not grant it" + model.With(gap.Values)
	if gap.NewRole && gap.Filled {
		lacks = "a new " + gap.Role.String() + " would grant it" + model.With(gap.Values)
	}
	if subjects := model.DescribeSubjects(gap.Subjects); subjects != "" && IsRequested(gap.Need) {
		lacks += " to " + subjects
	}
	if gap.Detail != "" {
		lacks += " (" + gap.Detail + ")"
	}
	if gap.Reason != "" && gap.Need.Write {
		return lacks + ": " + gap.Reason
	}
	return lacks
}

func advice(gaps []model.Gap) string {
	need := gaps[0].Need
	switch {
	case gaps[0].Role == model.Role{}:
		return "See that the operator's role has these lines, or name its file with --role."
	case gaps[0].Fix != "":
		return gaps[0].Fix
	case !need.Write && IsRequested(need):
		return "If the program does come to it, add the rule by hand. Otherwise silence this."
	case !need.Write:
		return wordingOf(need).request
	}
	var edits, byHand, regenerations []string
	for _, gap := range gaps {
		switch {
		case gap.Filled:
			edits = appendNew(edits, "run `ownerrbac"+Describe(need).fillFlag+"`")
		case gap.NewRole && gap.Paste != "":
			edits = appendNew(edits, "add the role and binding below to the install")
		case gap.Regenerate != "":
			regenerations = appendNew(regenerations, "run `"+gap.Regenerate+"`")
		case gap.Paste != "":
			byHand = appendNew(byHand, gap.Role.Position.File)
		default:
			edits = appendNew(edits, "add by hand the rule that `ownerrbac rules` prints")
		}
	}
	if len(byHand) > 0 {
		edits = append(edits, "add the lines below to "+strings.Join(byHand, " and "))
	}
	steps := strings.Join(append(edits, regenerations...), ", then ")
	return strings.ToUpper(steps[:1]) + steps[1:] + "."
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
