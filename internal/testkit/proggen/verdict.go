package proggen

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// sendsComment is followed by the verb of a call that is not on the stack of its request.
const sendsComment = "// sends "

// Truth is what a program's requests contained, over all its runs.
type Truth struct {
	// Referred are the kinds of all references, and Owners those of the blocking ones.
	Referred, Owners []string
	// Deleted are the kinds whose existing objects had their references changed.
	Deleted []string
	Sent    []Request
	// Error is what a run returned, if one failed.
	Error string
}

// Request is a permission that the authorizer would check.
type Request struct {
	Command, Verb, Resource, Name string
	// Stack holds the program's lines that were running when the request was sent.
	Stack []Position
}

func (r Request) String() string { return r.Verb + " " + r.Resource + " from " + r.Command }

// Check fails if the program did not do what it was written to do, which is a mistake in a piece.
func (t Truth) Check(p Program) error {
	absent, added := without(p.owners, t.Referred), without(t.Owners, append([]string{foreignOwner}, p.owners...))
	isCall := slices.ContainsFunc(p.Pieces, func(id string) bool { return strings.HasPrefix(id, string(callStage)+"/") })
	// The client refuses to create or update an object that has only metadata.
	maySendNothing := slices.Contains(p.Pieces, "target/target-metadata-only")
	hasEffect := len(t.Referred)+len(t.Deleted) > 0 || isCall && (len(t.Sent) > 0 || maySendNothing)
	if t.Error != "" || len(absent)+len(added) > 0 || !hasEffect {
		return fmt.Errorf("%s was to refer to %v, but its runs gave %+v\n%s", p.Name, p.owners, t, p)
	}
	return nil
}

// String returns the pieces and the source.
func (p Program) String() string {
	comment := fmt.Appendf(nil, "pieces: %s\ncommands: %s\n", strings.Join(p.Pieces, " "), strings.Join(p.Commands, " "))
	return string(txtar.Format(&txtar.Archive{Comment: comment, Files: p.Files()}))
}

// Verdict compares the result for one program with the truth.
type Verdict struct {
	Program Program
	Truth   Truth
	// Owners, Deleted and Findings are the result.
	Owners, Deleted []string
	Findings        []Finding
	// Missed are the true needs that were neither listed nor reported as unresolved.
	Missed []string
	// SurplusRequests are the permissions that were listed although no run asked for them.
	SurplusRequests []string
	// UnresolvedSite is set if an owner or a dependent was reported as unresolved, and UnresolvedCall if a call was.
	UnresolvedSite, UnresolvedCall bool
}

// Evaluate counts only what the report says at the program's own lines. An unresolved call excuses only its own requests.
func Evaluate(p Program, truth Truth, report Report) Verdict {
	report = report.selectProgram(p)
	v := Verdict{Program: p, Truth: truth, Findings: report.Findings, SurplusRequests: listSurplusRequests(report, truth)}
	v.Owners, v.Deleted = report.listKinds(blockOwnerPurpose, p.Commands), report.listKinds(changeReferencesPurpose, p.Commands)
	owners, deleted := without(truth.Owners, v.Owners), without(truth.Deleted, v.Deleted)
	requests := slices.DeleteFunc(slices.Clone(truth.Sent), func(request Request) bool {
		return slices.ContainsFunc(report.Needs, func(need Need) bool { return need.covers(request) }) ||
			report.HasUnresolvedCall(p, request)
	})
	for _, finding := range report.Findings {
		switch finding.Code {
		case "unresolved-owner":
			v.UnresolvedSite, owners = true, without(owners, append(p.listOwnersAt(finding.Position), foreignOwner))
		case "unresolved-dependent":
			v.UnresolvedSite, deleted = true, nil
		case "unresolved-call":
			v.UnresolvedCall = true
			deleted = slices.DeleteFunc(deleted, func(kind string) bool { return p.isChangedAt(truth, kind, finding.Position) })
		}
	}
	for _, kind := range owners {
		v.Missed = append(v.Missed, "the owner "+kind)
	}
	for _, kind := range deleted {
		v.Missed = append(v.Missed, "delete on "+kind)
	}
	for _, request := range requests {
		v.Missed = append(v.Missed, request.String())
	}
	return v
}

func listSurplusRequests(report Report, truth Truth) (surplus []string) {
	for _, need := range report.Needs {
		for _, verb := range need.Verbs {
			isSame := func(request Request) bool { return request.Verb == verb && request.Resource == need.Resource }
			if need.isRequest() && !slices.ContainsFunc(truth.Sent, isSame) {
				surplus = append(surplus, verb+" "+need.Resource)
			}
		}
	}
	return surplus
}

// HasUnresolvedCall reports whether the call that sent a request of p is reported as unresolved.
func (r Report) HasUnresolvedCall(p Program, request Request) bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool {
		return finding.Code == "unresolved-call" && finding.Position.isIn(p) && p.isSentAt(request, finding.Position)
	})
}

// isChangedAt reports whether the call at a position updates or patches an object of kind. The server checks delete in that request.
func (p Program) isChangedAt(truth Truth, kind string, at Position) bool {
	return slices.ContainsFunc(truth.Sent, func(request Request) bool {
		isChange := request.Verb == "update" || request.Verb == "patch"
		return isChange && request.Resource == strings.ToLower(kind)+"s" && p.isSentAt(request, at)
	})
}

func (p Program) isSentAt(request Request, at Position) bool {
	return slices.ContainsFunc(request.Stack, at.isSameLine) || strings.HasSuffix(p.getLine(at), sendsComment+request.Verb)
}

// getLine returns the text at a position, or "" if the program has no such line.
func (p Program) getLine(at Position) string {
	for _, file := range p.Files() {
		for index, text := range strings.Split(string(file.Data), "\n") {
			if at.isSameLine(Position{file.Name, index + 1}) {
				return text
			}
		}
	}
	return ""
}

// listOwnersAt returns the owners that a finding at that position can be about. Where a program builds several
// references, a finding on one says nothing of the others.
func (p Program) listOwnersAt(at Position) []string {
	if _, owners, marked := strings.Cut(p.getLine(at), strings.TrimSpace(siteComment)); marked {
		return strings.Fields(owners)
	}
	return slices.Clone(p.owners)
}

// ListSurplusOwners returns the owners that were listed although no run made them block.
func (v Verdict) ListSurplusOwners() []string { return without(v.Owners, v.Truth.Owners) }

// String has all that it takes to understand the verdict.
func (v Verdict) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: missed %q, surplus %v %q\n", v.Program.Name, v.Missed, v.ListSurplusOwners(), v.SurplusRequests)
	fmt.Fprintf(&text, "truth:  owners %v, delete on %v, sent %q\n", v.Truth.Owners, v.Truth.Deleted, v.Truth.Sent)
	fmt.Fprintf(&text, "result: owners %v, delete on %v\n", v.Owners, v.Deleted)
	for _, f := range v.Findings {
		fmt.Fprintf(&text, "        %s:%d: %s [%s]\n", f.Position.File, f.Position.Line, f.Message, f.Code)
	}
	return text.String() + v.Program.String()
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}
