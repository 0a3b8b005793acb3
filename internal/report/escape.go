package report

import (
	"strconv"
	"strings"
	"unicode"
)

// Escape returns text as one line that cannot steer a terminal: controls,
// line breaks and marks that reorder text are spelt out as Go would escape them.
func Escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r == '\t' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
	}
	return safe.String()
}

// EscapeLines is [Escape] for text whose line breaks are meant.
func EscapeLines(text string) string {
	return strings.Join(escapedLines(text), "\n")
}

func escapedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Escape(strings.TrimRight(line, "\r\n")))
	}
	return lines
}
