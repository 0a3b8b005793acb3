package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// printMarkdown writes what a security review asks for: each permission with its reason, what nothing explains, and who owns what.
func printMarkdown(w io.Writer, r Report) error {
	p := newPage(Options{})
	p.linef("# Permissions\n\n| Resource | Verbs | Why | Where |\n| --- | --- | --- | --- |")
	all := slices.SortedStableFunc(slices.Values(r.Needs), compareTargets)
	for _, need := range all {
		var reasons []string
		for _, evidence := range need.Evidence {
			if reason := cmp.Or(evidence.Because(), needs.Reason(need)); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
		cells := []string{need.Target(), strings.Join(need.Verbs, ", "), strings.Join(reasons, "; "), model.ListSites(need.Sites())}
		for i, cell := range cells {
			cells[i] = escapeInline(cell)
		}
		p.linef("| %s |", strings.Join(cells, " | "))
	}
	if len(r.Findings) > 0 {
		p.linef("\n# What the source does not explain\n")
	}
	for _, finding := range r.Findings {
		p.linef("- %s: %s", escapeBlock(finding.Position.String()), escapeInline(finding.Message))
	}
	if edges := ownerEdges(r.Ownerships); len(edges) > 0 {
		p.linef("\n# Who owns what\n\n```mermaid\nflowchart LR\n%s\n```", strings.Join(edges, "\n"))
	}
	if r.Calls != nil {
		p.calls(*r.Calls)
	}
	return p.flush(w)
}

var markdownSigns = regexp.MustCompile("[\\\\`*_|<>&$\\[\\]~]")

// escapeInline escapes the characters that are inline syntax in GitHub Flavored Markdown.
func escapeInline(text string) string { return markdownSigns.ReplaceAllString(Escape(text), `\$0`) }

// blockPrefix matches the start of a heading, a list item or a thematic break.
var blockPrefix = regexp.MustCompile(`^(?:(\d+)([.)])|([#+-]))`)

// escapeBlock is escapeInline for text at the start of a block, where more characters and indentation are syntax.
func escapeBlock(text string) string {
	text = escapeInline(text)
	if strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t") {
		return fmt.Sprintf("&#%d;%s", text[0], text[1:])
	}
	return blockPrefix.ReplaceAllString(text, `$1\$2$3`)
}

var notInNode = regexp.MustCompile(`[^A-Za-z0-9]`)

// ownerEdges draws a solid line for a reference that blocks, and a dotted one for any other.
func ownerEdges(ownerships []model.Ownership) (edges []string) {
	node := func(kind schema.GroupVersionKind) string {
		return fmt.Sprintf("%s[%s]", notInNode.ReplaceAllString(kind.Kind+"_"+kind.Group, "_"), notInNode.ReplaceAllString(kind.Kind, "_"))
	}
	for _, ownership := range ownerships {
		arrow := "-.->"
		if ownership.Blocking {
			arrow = "-->"
		}
		if len(ownership.Dependents) == 0 {
			edges = append(edges, fmt.Sprintf("  %s %s unknown[a kind that is not known]", node(ownership.Owner), arrow))
		}
		for _, dependent := range ownership.Dependents {
			edges = append(edges, fmt.Sprintf("  %s %s %s", node(ownership.Owner), arrow, node(dependent)))
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}
