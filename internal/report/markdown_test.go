package report

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

func TestMarkdownEscapesPathAtStartOfListItem(t *testing.T) {
	for file, expected := range map[string]string{
		"# old/a.yaml":   `\# old/a.yaml`,
		"1. old/a.yaml":  `1\. old/a.yaml`,
		"12) old/a.yaml": `12\) old/a.yaml`,
		"- old/a.yaml":   `\- old/a.yaml`,
		"+ old/a.yaml":   `\+ old/a.yaml`,
		"> $a$.yaml":     `\> \$a\$.yaml`,
		"    a.yaml":     `&#32;   a.yaml`,
		"v1.2/a-b#.yaml": `v1.2/a-b#.yaml`,
	} {
		var output strings.Builder
		finding := model.Finding{Position: model.Position{File: file}, Message: "text"}
		if err := printMarkdown(&output, Report{Findings: []model.Finding{finding}}); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(output.String(), "\n- "+expected+": text\n") {
			t.Errorf("file %q: expected the item %q in\n%s", file, expected, &output)
		}
	}
}
