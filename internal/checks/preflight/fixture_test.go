package preflight

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// A fixture's line says what is found there: "want CODE", or "want CODE(text of the message)".
var (
	wantComment = regexp.MustCompile(`(?:#|//) want (.*)`)
	wantItem    = regexp.MustCompile(`([a-z-]+)(?:\(([^)]*)\))?`)
)

type expectation struct {
	file       string
	line       int
	code, text string
}

func (e expectation) matches(finding model.Finding) bool {
	return finding.Position.File == e.file && finding.Position.Line == e.line && finding.Code.ID == e.code &&
		strings.Contains(fmt.Sprintf("%s: %s %s", finding.Severity, finding.Message, finding.ClusterError), e.text)
}

func expectationsIn(archive *txtar.Archive) []expectation {
	var all []expectation
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if comment := wantComment.FindStringSubmatch(line); comment != nil {
				for _, item := range wantItem.FindAllStringSubmatch(comment[1], -1) {
					all = append(all, expectation{file.Name, i + 1, item[1], item[2]})
				}
			}
		}
	}
	return all
}

func extract(t *testing.T, archive *txtar.Archive) *project.Project {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	testtool.Must(t, err)
	p := project.New(filepath.Join(top, "operator"), nil)
	files, err := txtar.FS(archive)
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(p.Root, files))
	if !p.Exists("Gopkg.toml") && slices.ContainsFunc(archive.Files, func(file txtar.File) bool { return strings.HasSuffix(file.Name, ".go") }) {
		makeModule(t, p)
	}
	return p
}

// makeModule gives a fixture this module's requirements, so that it needs no download.
func makeModule(t *testing.T, p *project.Project) {
	t.Helper()
	common, err := txtar.ParseFile(testtool.Fixture("preflight/source/common.txt"))
	testtool.Must(t, err)
	files, err := txtar.FS(common)
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(filepath.Dir(p.Root), files))
	testtool.WriteModule(t, p.Root, "module operator.test\nrequire example.org/foreign v0.0.0\nreplace example.org/foreign => ../foreign\n")
}

// optionsOf reads the lines "path:", "platform:", "release:" and "recursive:" of an archive's comment.
func optionsOf(t *testing.T, archive *txtar.Archive, p *project.Project) Options {
	t.Helper()
	var options Options
	options.Cluster = served.Cluster{Platform: served.Kubernetes, Release: served.Newest}
	for line := range strings.Lines(string(archive.Comment)) {
		var err error
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "path":
			options.Paths = append(options.Paths, p.Abs(value))
		case "platform":
			options.Cluster.Platform, err = served.ParsePlatform(value)
		case "release":
			options.Cluster.Release, err = served.ParseRelease(value)
		case "recursive":
			options.Recursive = true
		}
		testtool.Must(t, err)
	}
	return options
}

func TestFixtures(t *testing.T) {
	names, err := filepath.Glob(testtool.Fixture("preflight/*/*.txtar"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(filepath.Dir(name))+"/"+filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			testtool.Must(t, err)
			p := extract(t, archive)
			findings, _, err := Check(t.Context(), p, optionsOf(t, archive, p))
			testtool.Must(t, err)
			compare(t, findings, expectationsIn(archive))
		})
	}
}

func compare(t *testing.T, findings []model.Finding, wanted []expectation) {
	t.Helper()
	for _, finding := range findings {
		if finding.Fix == "" || !finding.Code.Commands.Has(model.Preflight) {
			t.Errorf("%s: %s has no fix, or is not declared for preflight", finding.Position, finding.Code.ID)
		}
		if at := slices.IndexFunc(wanted, func(e expectation) bool { return e.matches(finding) }); at >= 0 {
			wanted = slices.Delete(wanted, at, at+1)
		} else if finding.Position.File != "" {
			t.Errorf("%s: surplus %s %s: %s %s", finding.Position, finding.Severity, finding.Code.ID, finding.Message, finding.ClusterError)
		}
	}
	for _, missed := range wanted {
		t.Errorf("%s:%d: missed %s(%s)", missed.file, missed.line, missed.code, missed.text)
	}
}
