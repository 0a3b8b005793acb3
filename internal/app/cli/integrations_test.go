package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

type hook struct {
	ID, Entry, Files string
	Args             []string
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testtool.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readYAML[T action | []hook](t *testing.T, name string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, name)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// repository returns a git checkout that holds the example operator in a folder.
func repository(t *testing.T, folder string) testtool.Shell {
	t.Helper()
	shell := testtool.Shell{Dir: t.TempDir()}
	shell.Run(t, "git", "init", "-q")
	if err := os.CopyFS(filepath.Join(shell.Dir, folder), os.DirFS(exampleDir())); err != nil {
		t.Fatal(err)
	}
	return shell
}

// actionlint reads a local action through a workflow that uses it: here the manual's.
func TestActionlintTakesTheActionAndTheManualsWorkflow(t *testing.T) {
	workflow := regexp.MustCompile("(?s)```yaml\n(on:.*?)```").FindStringSubmatch(readFile(t, "docs/reports.md"))[1]
	shell := repository(t, ".")
	for name, text := range map[string]string{".github/workflows/rbac.yml": workflow, ".ownerrbac-action/action.yml": readFile(t, "action.yml")} {
		file := filepath.Join(shell.Dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	actionlint := testtool.Path(t, "actionlint")
	shell.Run(t, actionlint)

	shell.Stdin = strings.Replace(workflow, "args:", "flags:", 1)
	if result := shell.Try(t, actionlint, "-stdin-filename", ".github/workflows/rbac.yml", "-"); !strings.Contains(result.Output(), `input "flags" is not defined`) {
		t.Errorf("actionlint did not read the action:\n%s", result.Output())
	}
}

func TestActionAnnotatesAndFails(t *testing.T) {
	t.Parallel()
	definition := readYAML[action](t, "action.yml")
	inputs := strings.NewReplacer(
		"${{ inputs.command }}", definition.Inputs["command"].Default,
		"${{ inputs.args }}", "--allow-unresolved\n--tags *;false",
		"${{ inputs.fail-on }}", "namespaced-owner,\nunread",
		"${{ inputs.working-directory }}", "my operator",
	)
	shell, temp := repository(t, "my operator"), t.TempDir()
	testtool.Must(t, os.WriteFile(filepath.Join(shell.Dir, "my operator/job.py"), []byte("kopf.adopt(job)\n"), 0o644))
	var last testtool.Result
	for _, step := range definition.Runs.Steps {
		if last.ExitCode != 0 {
			t.Fatal(last.Output())
		}
		shell.Env = []string{"GITHUB_ACTION_PATH=" + testtool.Root(), "RUNNER_TEMP=" + temp}
		for name, value := range step.Env {
			shell.Env = append(shell.Env, name+"="+inputs.Replace(value))
		}
		last = shell.Try(t, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	}
	if last.ExitCode != 1 || strings.Count(last.Stdout, "::error file=my operator/internal/controller/") != 2 ||
		!strings.Contains(last.Stdout, "::error file=my operator/job.py") {
		t.Errorf("exit %d:\n%s", last.ExitCode, last.Output())
	}
}

func TestPreCommitHooks(t *testing.T) {
	t.Parallel()
	commands := map[string][]string{}
	for _, hook := range readYAML[[]hook](t, ".pre-commit-hooks.yaml") {
		commands[hook.ID] = append(strings.Fields(hook.Entry), hook.Args...)
		files := regexp.MustCompile(hook.Files)
		if !files.MatchString("cmd/main.go") || !files.MatchString("config/rbac/role.yaml") || files.MatchString("README.md") {
			t.Errorf("%s runs for the wrong files", hook.ID)
		}
	}
	shell := repository(t, ".")
	for _, run := range []struct {
		id     string
		status int
	}{{"ownerrbac-check", 1}, {"ownerrbac", 0}, {"ownerrbac-check", 0}} {
		if result := shell.Try(t, commands[run.id][0], commands[run.id][1:]...); result.ExitCode != run.status {
			t.Fatalf("%s: exit %d, want %d:\n%s", run.id, result.ExitCode, run.status, result.Output())
		}
	}
}
