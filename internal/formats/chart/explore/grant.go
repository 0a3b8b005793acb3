package explore

import (
	"bytes"
	"regexp"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

var (
	topLevelKey = regexp.MustCompile(`^["']?(\w+)["']?\s*:`)
	rbacKind    = regexp.MustCompile(`^[\s-]*["']?kind["']?\s*:[\s"']*(?:Cluster)?Role(?:Binding)?\b`)
	// metadataKey matches the keys of metadata, and grantKey those whose presence changes what a role or a binding grants.
	metadataKey = regexp.MustCompile(`^\s+["']?(labels|annotations|name|namespace)["']?\s*:`)
	grantKey    = regexp.MustCompile(`(?m)^\s*["']?(?:rules|aggregationRule|roleRef|namespace)["']?\s*:`)
	ruleField   = regexp.MustCompile(`(?m)^[\s-]*["']?(?:apiGroups|resources|resourceNames|nonResourceURLs|verbs)["']?\s*:`)
)

// grantState tracks where the output is within a role or a binding, whose content decides what its writer must hold.
type grantState struct {
	// isRBAC is set once the document, or an item of it, has the kind of a role or a binding.
	isRBAC bool
	// key is the current top-level key.
	key string
	// isInLabels is set within the labels and the annotations.
	isInLabels bool
	// ruleStart and fieldStart are the offsets of the current rule and of its current field.
	ruleStart, fieldStart int
}

// advance returns the state after line, which starts at offset.
func (s grantState) advance(line []byte, offset int) grantState {
	if bytes.HasPrefix(line, []byte("---")) {
		return grantState{}
	}
	if len(line) > 0 && line[0] != ' ' {
		if match := topLevelKey.FindSubmatch(line); match != nil {
			s.key, s.ruleStart, s.fieldStart = string(match[1]), offset, offset
			s.isInLabels = false
		}
	}
	switch {
	case s.key == "kind" || s.key == "items" && !s.isRBAC:
		s.isRBAC = s.isRBAC || rbacKind.Match(line)
	case s.key == "metadata" && s.isRBAC:
		if match := metadataKey.FindSubmatch(line); match != nil {
			s.isInLabels = !bytes.HasPrefix(match[1], []byte("name"))
		}
	case s.isInGrant() && ruleField.Match(line):
		if s.fieldStart = offset; bytes.HasPrefix(bytes.TrimSpace(line), []byte("-")) {
			s.ruleStart = offset
		}
	}
	return s
}

// isInGrant reports whether the output is within the rules or the roleRef, which may precede the kind.
func (s grantState) isInGrant() bool {
	return s.key == "rules" || s.key == "aggregationRule" || s.key == "roleRef" || s.isRBAC && s.key == "items"
}

// affectsGrant reports whether the action or branch at can change what a role or a binding grants, or its name or namespace.
func (f *frame) affectsGrant(at parse.Node) bool {
	state := f.out.getGrantState()
	switch {
	case f.out.forAccess:
		return false
	case state.isInGrant() || !state.isRBAC:
		return state.isInGrant()
	}
	// What is printed at the start of a line can be a top-level key.
	startsLine := chart.Branch(at) == nil && f.out.lineStart == len(f.out.text)
	return !state.isInLabels && state.key != "subjects" || startsLine || f.search.library.traitsOf(at).hasGrantKey
}

// getGrantState returns the state within the unfinished line.
func (o *output) getGrantState() grantState {
	return o.grant.advance(o.text[o.lineStart:], o.lineStart)
}

func (o *output) isInKindOrGrant() bool {
	state := o.getGrantState()
	return state.isInGrant() || topLevelKey.Match(o.text[o.lineStart:]) && (state.key == "kind" || state.key == "apiVersion")
}

// getPrecedingRuleFields returns the text of the current rule before its current field. A rule grants the product of its
// fields, so a lead within one field is followed once for each variant of the earlier ones.
func (o *output) getPrecedingRuleFields() string {
	state := o.getGrantState()
	if o.forAccess || !state.isInGrant() {
		return ""
	}
	return string(o.text[state.ruleStart:state.fieldStart])
}
