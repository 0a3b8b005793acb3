// Package docs_test keeps the manual in step with the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var root = os.DirFS(testtool.Root())

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func matching(t *testing.T, patterns ...string) []string {
	t.Helper()
	var names []string
	for _, pattern := range patterns {
		found, err := fs.Glob(root, pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		names = append(names, found...)
	}
	return names
}

var (
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug = regexp.MustCompile(`[^a-z0-9 -]`)
)

func anchors(page string) []string {
	var slugs []string
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return slugs
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, name := range matching(t, "*.md", "docs/*.md") {
		for _, found := range link.FindAllStringSubmatch(read(t, name), -1) {
			target := name
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			if _, err := fs.Stat(root, target); err != nil || found[2] != "" && !slices.Contains(anchors(read(t, target)), found[2]) {
				t.Errorf("%s: the link %s leads nowhere", name, found[0])
			}
		}
	}
}

// ownPath matches a quoted path of this repository, and a package on a command line.
var ownPath = regexp.MustCompile("(?:`|go (?:test|run) \\./)((?:internal|test|testdata|hack)/[\\w./-]*)[` \n]")

func TestQuotedPathsExist(t *testing.T) {
	for _, name := range matching(t, "*.md", "docs/*.md") {
		for _, found := range ownPath.FindAllStringSubmatch(read(t, name), -1) {
			quoted := path.Clean(strings.TrimSuffix(found[1], "..."))
			_, inRepository := fs.Stat(root, quoted)
			if _, inExample := fs.Stat(root, "examples/backup-operator/"+quoted); inRepository != nil && inExample != nil {
				t.Errorf("%s: there is no %s", name, found[1])
			}
		}
	}
}
