// Package generated_test runs random programs, and compares ownerrbac's result with the requests that they make.
package generated_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/proggen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the programs")
	first  = flag.Int("first", 0, "the number of the first random program")
	count  = flag.Int("programs", 600, "how many random programs to evaluate")
	pieces = flag.String("pieces", "", "evaluate only the pieces whose stage/name matches this `expression`")
	show   = flag.Int("show", 3, "how many of the programs with a miss to print, shortest first")
	keep   = flag.String("keep", "", "leave the batches and the verdicts in this `directory`")
	binary = flag.String("binary", "", "evaluate this `file`, and not a build of the checkout")
)

// batchSize bounds the number of programs in one operator, whose analysis grows faster than its size.
const batchSize = 150

func TestRandomPrograms(t *testing.T) {
	t.Parallel()
	verdicts := evaluatePrograms(t, proggen.Random(*seed, *first, *count))
	demandNoMiss(t, verdicts)
	testtool.Must(t, proggen.Count(verdicts).CheckLimits())
}

// Rare pieces are as common here as any, so the share of resolved sites means little.
func TestEachPiece(t *testing.T) {
	t.Parallel()
	matching, err := regexp.Compile(*pieces)
	testtool.Must(t, err)
	demandNoMiss(t, evaluatePrograms(t, proggen.EachPiece(*seed, matching)))
}

func demandNoMiss(t *testing.T, verdicts []proggen.Verdict) {
	t.Helper()
	t.Logf("seed %d: %s", *seed, proggen.Count(verdicts))
	missed := slices.DeleteFunc(slices.Clone(verdicts), func(v proggen.Verdict) bool { return len(v.Missed) == 0 })
	if len(missed) == 0 {
		return
	}
	slices.SortStableFunc(missed, func(a, b proggen.Verdict) int { return len(a.Program.Pieces) - len(b.Program.Pieces) })
	for _, v := range missed[:min(*show, len(missed))] {
		t.Log(v)
	}
	t.Errorf("%d programs need something that was neither found nor reported; -keep DIRECTORY saves them all", len(missed))
}

func evaluatePrograms(t *testing.T, programs []proggen.Program) (verdicts []proggen.Verdict) {
	t.Helper()
	if len(programs) == 0 {
		t.Fatal("the flags choose no program")
	}
	dir := prepareDirectory(t)
	for batch := range slices.Chunk(programs, batchSize) {
		shell := testtool.Shell{Dir: filepath.Join(dir, batch[0].Name, proggen.OperatorDirectory)}
		truths, report := record(t, shell, batch), analyse(t, shell, "rules")
		for _, p := range batch {
			verdicts = append(verdicts, proggen.Evaluate(p, truths[p.Name], report))
		}
	}
	if *keep != "" {
		save(t, dir, verdicts)
	}
	return verdicts
}

func prepareDirectory(t *testing.T) string {
	t.Helper()
	directory := filepath.Join(cmp.Or(*keep, t.TempDir()), t.Name())
	testtool.Must(t, os.RemoveAll(directory))
	return directory
}

// buildRecorder writes the programs as the operator in shell.Dir, and returns the executable that records their requests.
func buildRecorder(t *testing.T, shell testtool.Shell, programs []proggen.Program) string {
	t.Helper()
	root := filepath.Dir(shell.Dir)
	testtool.WriteModule(t, filepath.Join(root, proggen.DependencyDirectory), "module "+proggen.DependencyModule+"\n")
	testtool.WriteModule(t, shell.Dir, fmt.Sprintf("module %s\n\nrequire %s v0.0.0\n\nreplace %[2]s => ../%s\n",
		proggen.Module, proggen.DependencyModule, proggen.DependencyDirectory))
	testtool.Must(t, proggen.Write(root, programs))
	// Optimising the programs would take longer than running them.
	recorder := filepath.Join(t.TempDir(), "record")
	shell.Run(t, "go", "build", "-gcflags=example.com/...=-N -l", "-o", recorder, "./test/record")
	return recorder
}

func record(t *testing.T, shell testtool.Shell, programs []proggen.Program) (truths map[string]proggen.Truth) {
	t.Helper()
	printed := shell.Run(t, buildRecorder(t, shell, programs)).Stdout
	testtool.Must(t, json.Unmarshal([]byte(printed), &truths))
	for _, p := range programs {
		testtool.Must(t, truths[p.Name].Check(p))
	}
	return truths
}

func analyse(t *testing.T, shell testtool.Shell, command string) (report proggen.Report) {
	t.Helper()
	program := *binary
	if program == "" {
		program = testtool.Binary(t)
	}
	result := shell.Try(t, program, command, "--all", "--format", "json")
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("ownerrbac %s in %s: exit %d: %v\n%.3000s", command, shell.Dir, result.ExitCode, err, result.Stderr)
	}
	return report
}

func save(t *testing.T, dir string, verdicts []proggen.Verdict) {
	t.Helper()
	write := func(name, text string) {
		testtool.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testtool.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	write("summary.txt", fmt.Sprintf("%s\n\n%s", proggen.Count(verdicts), proggen.ByPiece(verdicts)))
	for _, v := range verdicts {
		for directory, belongs := range map[string]bool{
			"missed": len(v.Missed) > 0, "unresolved": v.UnresolvedSite || v.UnresolvedCall,
			"surplus": len(v.ListSurplusOwners())+len(v.SurplusRequests) > 0,
		} {
			if belongs {
				write(filepath.Join(directory, v.Program.Name+".txt"), v.String())
			}
		}
	}
}
