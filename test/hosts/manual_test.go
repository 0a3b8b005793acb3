package hosts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// section is the code under one heading of the manual.
type section struct {
	shell, goCode string
}

// stories holds, by heading, the story around each section's commands.
var stories = map[string]func(*user, section){
	"Go projects":                wireGoProject,
	"Helm projects":              wireHelmProject,
	"The whole role":             keepWholeRole,
	"A pinned version":           pinVersion,
	"A GitHub workflow":          writeWorkflow,
	"A Go operator":              scaffoldGoWithSDK,
	"A Helm operator":            scaffoldHelmWithSDK,
	"A new project":              scaffoldWithExternalPlugin,
	"An existing project":        editWithExternalPlugin,
	"Removing the plugin":        removePlugin,
	"With the installed program": generateWithInstalledProgram,
	"With go tool":               generateWithGoTool,
	"From a git URL":             installFromGit,
	"From a release archive":     installFromArchive,
}

var (
	heading   = regexp.MustCompile(`(?m)^#+ `)
	codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
)

func readSections(t *testing.T, pages ...string) map[string]section {
	t.Helper()
	sections := map[string]section{}
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join(testtool.Root(), "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range heading.Split(string(text), -1) {
			var code section
			for _, block := range codeBlock.FindAllStringSubmatch(part, -1) {
				switch block[1] {
				case "sh":
					code.shell += block[2]
				case "go":
					code.goCode += block[2]
				}
			}
			if title, _, _ := strings.Cut(part, "\n"); code.shell != "" {
				sections[title] = code
			}
		}
	}
	return sections
}

func TestManual(t *testing.T) {
	t.Parallel()
	sections := readSections(t, "ways-in.md", "install.md")
	if len(sections) != len(stories) {
		t.Errorf("%d sections have commands, but there are %d stories", len(sections), len(stories))
	}
	for title, code := range sections {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			story, ok := stories[title]
			if !ok {
				t.Fatal("no story runs this section's commands")
			}
			story(newUser(t), code)
		})
	}
}
