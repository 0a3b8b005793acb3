package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "1;36"
)

// maxQuoted is the number of characters shown of a source line.
const maxQuoted = 160

// page gathers text for people.
type page struct {
	text    strings.Builder
	options Options
	sources map[string][]string
}

func newPage(options Options) *page {
	return &page{options: options, sources: map[string][]string{}}
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *page) linef(format string, args ...any) {
	p.text.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

// paragraph parts what follows from what came before.
func (p *page) paragraph() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

// paint escapes text, and styles it if colour is on.
func (p *page) paint(s style, text string) string {
	if !p.options.Color {
		return Escape(text)
	}
	return "\x1b[" + string(s) + "m" + Escape(text) + "\x1b[0m"
}

// field writes a labelled text, whose further lines hang below the first.
func (p *page) field(label, text string) {
	for i, line := range escapedLines(text) {
		if i == 0 {
			p.linef("  %s %s", p.paint(bold, label+":"), line)
		} else {
			p.linef("    %s", line)
		}
	}
}

// quote writes the source line at a position, if it can be read.
func (p *page) quote(indent string, at model.Position) {
	line := []rune(strings.TrimSpace(strings.TrimPrefix(p.sourceLine(at), "\ufeff")))
	if len(line) == 0 {
		return
	}
	if len(line) > maxQuoted {
		line = append(line[:maxQuoted], '…')
	}
	p.linef("%s%s %s", indent, p.paint(faint, fmt.Sprintf("%4d |", at.Line)), Escape(string(line)))
}

func (p *page) sourceLine(at model.Position) string {
	if at.External || at.Line < 1 || p.options.ReadFile == nil {
		return ""
	}
	lines, read := p.sources[at.File]
	if !read {
		if data, err := p.options.ReadFile(at.File); err == nil {
			lines = strings.Split(string(data), "\n")
		}
		p.sources[at.File] = lines
	}
	if at.Line > len(lines) {
		return ""
	}
	return lines[at.Line-1]
}

func (p *page) step(indent string, step model.Step) {
	if step.Position.File == "" {
		p.linef("%s%s", indent, Escape(step.Note))
		return
	}
	p.linef("%s%s %s", indent, p.paint(faint, step.Position.String()+":"), Escape(step.Note))
}
