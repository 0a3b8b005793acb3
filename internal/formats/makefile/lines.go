package makefile

import "strings"

// Line is a logical line: its continuations are joined.
type Line struct {
	// Text has blanks in place of the inner line breaks, so that an index in it is an offset from Start.
	Text string
	// Start and End are offsets in the file; End is past the line break.
	Start, End int
	// Number is that of the first physical line, from 1.
	Number int
}

var blankBreaks = strings.NewReplacer("\\\r\n", "   ", "\\\n", "  ")

// Lines splits a Makefile, or a justfile or Dockerfile: they continue lines alike.
func Lines(text string) []Line {
	const byteOrderMark = "\uFEFF"
	var lines []Line
	start := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	end, number, next := start, 1, 1
	for physical := range strings.Lines(text[start:]) {
		end += len(physical)
		next++
		content := strings.TrimRight(physical, "\r\n")
		if backslashes := len(content) - len(strings.TrimRight(content, `\`)); backslashes%2 == 1 && end < len(text) {
			continue
		}
		if next > number+1 {
			content = strings.TrimRight(blankBreaks.Replace(text[start:end]), "\r\n")
		}
		lines = append(lines, Line{Text: content, Start: start, End: end, Number: number})
		start, number = end, next
	}
	return lines
}
