package ansible_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// A fixture's line names all that is found there: each owner as Kind.group, and each finding by its code.
var wantComment = regexp.MustCompile(` +# want (.*)`)

func TestProjects(t *testing.T) {
	names, _ := filepath.Glob(testtool.Fixture("ansible/*.txtar"))
	if len(names) == 0 {
		t.Fatal("no projects")
	}
	savers := map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"windows":      func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"old mac":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"unterminated": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		testtool.Must(t, err)
		for way, save := range savers {
			t.Run(filepath.Base(name)+"/"+way, func(t *testing.T) {
				files := map[string][]byte{}
				for _, file := range archive.Files {
					files[file.Name] = []byte(save(wantComment.ReplaceAllString(string(file.Data), "")))
				}
				testtool.SameEntries(t, found(t, files), wanted(archive))
			})
		}
	}
}

func wanted(archive *txtar.Archive) (lines []string) {
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := wantComment.FindStringSubmatch(line); match != nil {
				for word := range strings.FieldsSeq(match[1]) {
					lines = append(lines, fmt.Sprintf("%s:%d %s", file.Name, i+1, word))
				}
			}
		}
	}
	return lines
}

func found(t *testing.T, files map[string][]byte) (lines []string) {
	t.Helper()
	source, err := helmscan.Scan(project.New(t.TempDir(), files), kinds.New())
	testtool.Must(t, err)
	for _, ownership := range source.Ownerships {
		lines = append(lines, fmt.Sprintf("%s %s", ownership.Site, ownership.Owner.GroupKind()))
	}
	for _, finding := range source.Findings {
		if finding.Code != codes.AnsibleOperator {
			lines = append(lines, fmt.Sprintf("%s %s", finding.Position, finding.Code.ID))
		}
	}
	return lines
}
