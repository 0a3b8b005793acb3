package explore

import (
	"bytes"
	"regexp"
	"strings"
)

// output is the text of one template, and how far its last document has come.
type output struct {
	text   []byte
	header *regexp.Regexp
	// lineStart is where the unfinished line begins.
	lineStart int
	// heading holds the finished lines of the last document that tell objects apart.
	heading strings.Builder
	hasKind bool
	// inputs gathers what the text depends on.
	inputs value
	// forAccess is set if what roles and bindings say matters too.
	forAccess bool
	// withRefinements is set if the settings of containers matter too.
	withRefinements bool
	section         section
	// grant is tracked if forAccess is not set.
	grant grantState
}

func (o *output) write(text []byte) {
	o.text = append(o.text, text...)
	for {
		length := bytes.IndexByte(o.text[o.lineStart:], '\n')
		if length < 0 {
			return
		}
		o.finishLine(o.text[o.lineStart : o.lineStart+length])
		o.lineStart += length + 1
	}
}

func (o *output) finishLine(line []byte) {
	if o.forAccess {
		o.section = o.section.after(line)
	} else {
		o.grant = o.grant.advance(line, o.lineStart)
	}
	switch {
	case bytes.HasPrefix(line, []byte("---")):
		o.heading.Reset()
		o.hasKind = false
	case o.forAccess && !bytes.HasPrefix(line, []byte("kind:")):
	case isHeading(line):
		o.heading.Write(line)
		o.hasKind = o.hasKind || bytes.HasPrefix(line, []byte("kind:"))
	}
}

var headingStarts = [][]byte{[]byte("kind:"), []byte("apiVersion:"), []byte("  namespace:"), []byte("  ownerReferences:")}

func isHeading(line []byte) bool {
	for _, start := range headingStarts {
		if bytes.HasPrefix(line, start) {
			return true
		}
	}
	return bytes.Contains(line, []byte("helm.sh/hook")) || bytes.Contains(line, []byte("helm.sh/resource-policy"))
}

// policyAnnotation matches the annotations that change which requests Helm sends for an object.
var policyAnnotation = regexp.MustCompile(`helm\.sh/(?:hook|resource-policy)`)

// decisive reports whether text, which is written next, can change which objects come out.
func (o *output) decisive(text []byte) bool {
	// A key stands close to its value, and a line of embedded JSON can be very long.
	const reach = 80
	line := o.text[o.lineStart:]
	if here := o.section.after(line); o.forAccess && here.isAccess && !here.inMetadata || o.isInSettings() {
		return true
	}
	if !o.forAccess && policyAnnotation.Match(text) {
		return true
	}
	return !o.hasKind || bytes.HasPrefix(line, []byte("---")) || o.header.Match(line[max(0, len(line)-reach):])
}
