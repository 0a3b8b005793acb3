package report

import "strings"

// DiffForTerminal returns a unified diff with its controls escaped, and in colour if that is wanted.
func DiffForTerminal(diff string, color bool) string {
	p := newPage(Options{Color: color})
	for _, line := range escapedLines(diff) {
		switch {
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			line = p.paint(bold, line)
		case strings.HasPrefix(line, "@@"):
			line = p.paint(cyan, line)
		case strings.HasPrefix(line, "+"):
			line = p.paint(green, line)
		case strings.HasPrefix(line, "-"):
			line = p.paint(red, line)
		}
		p.text.WriteString(line + "\n")
	}
	return p.text.String()
}
