package ownerscan_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/ownerscan"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	testtool.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	testtool.Must(t, os.WriteFile(name, []byte(text), 0o644))
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	testtool.Must(t, err)
	return string(data)
}

func scan(t *testing.T, dir string, options goload.Options) (model.Source, error) {
	t.Helper()
	root, err := filepath.EvalSymlinks(dir)
	testtool.Must(t, err)
	universe, err := goload.Load(t.Context(), project.New(root, nil), options)
	if err != nil {
		return model.Source{}, err
	}
	return ownerscan.Scan(kubeapi.New(universe))
}

// results spells a scan as the fixtures' want comments do.
func results(source model.Source) []string {
	var lines []string
	for _, ownership := range source.Ownerships {
		if ownership.Blocking {
			owner := strings.TrimPrefix(ownership.Owner.Group+"/"+ownership.Owner.Kind, "example.com/")
			lines = append(lines, fmt.Sprint(ownership.Site, " ", owner))
		}
	}
	for _, adoption := range source.Adoptions {
		need := "may-delete:"
		if adoption.Certain {
			need = "must-delete:"
		}
		if adoption.Requested {
			need = "requested-" + need
		}
		lines = append(lines, fmt.Sprint(adoption.Site, " ", need, adoption.Dependent.Kind))
	}
	for _, finding := range source.Findings {
		lines = append(lines, fmt.Sprint(finding.Position, " ", finding.Code.ID))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// wanted reads the comments "// want A B" of a fixture. A prefix such as "-1:" names an earlier line.
func wanted(t *testing.T, dir string) []string {
	t.Helper()
	var lines []string
	testtool.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		for i, line := range strings.Split(readFile(t, filepath.Join(dir, name)), "\n") {
			_, wants, _ := strings.Cut(line, "// want ")
			for want := range strings.FieldsSeq(wants) {
				before, rest, _ := strings.Cut(want, ":")
				offset, err := strconv.Atoi(before)
				if err == nil {
					want = rest
				}
				lines = append(lines, fmt.Sprintf("%s:%d %s", name, i+1+offset, want))
			}
		}
		return nil
	}))
	return lines
}

func expect(t *testing.T, source model.Source, want []string) {
	t.Helper()
	testtool.SameEntries(t, results(source), want)
}
