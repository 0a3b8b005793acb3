package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// printGitHub writes workflow commands, which GitHub Actions shows as annotations.
func printGitHub(w io.Writer, r Report, options Options) error {
	p := newPage(Options{})
	for _, gap := range r.filled() {
		added := codes.Added.At(gap.Role.Position, fmt.Sprintf("added %s to %s", gap.Need, gap.Role), "")
		p.linef("%s", annotation(added, options))
	}
	for _, finding := range r.Findings {
		p.linef("%s", annotation(finding, options))
	}
	if r.Coverage != nil && options.Verbose {
		p.coverageInFull(*r.Coverage)
	}
	p.closing(r)
	return p.flush(w)
}

func annotation(finding model.Finding, options Options) string {
	var properties []string
	at, text := finding.Position, fullText(finding)
	if at.File != "" {
		// The log shows the message alone.
		text = at.String() + ": " + text
	}
	if at.File != "" && !at.External {
		properties = append(properties, "file="+escapeProperty(options.repositoryPath(at)))
		if at.Line > 0 {
			properties = append(properties, fmt.Sprint("line=", at.Line))
		}
	}
	properties = append(properties, "title="+escapeProperty("ownerrbac "+finding.Code.ID))
	for _, step := range finding.Chain {
		text += "\n" + strings.TrimPrefix(step.Position.String()+": "+step.Note, ": ")
	}
	command := [...]string{model.Note: "notice", model.Warning: "warning", model.Error: "error"}[finding.Severity]
	return fmt.Sprintf("::%s %s::%s", command, strings.Join(properties, ","), escapeData(text))
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\n", "%0A").Replace(EscapeLines(text))
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(text))
}
