//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func TestClosedPipeRollsEditsBack(t *testing.T) {
	t.Parallel()
	shell := repository(t, ".")
	shell.Run(t, "git", "add", "--all")
	statusBefore := shell.Run(t, "git", "status", "--porcelain").Stdout
	for _, args := range [][]string{{"--markers"}, {"init", "--all"}, {"check", "--write-baseline", "baseline.json"}} {
		reader, writer, err := os.Pipe()
		testtool.Must(t, err)
		testtool.Must(t, reader.Close())
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), "ownerrbac", args...)
		command.Dir, command.Stdout, command.Stderr = shell.Dir, writer, &stderr
		err = command.Run()
		testtool.Must(t, writer.Close())
		if command.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "broken pipe") {
			t.Errorf("%q: %v: %s", args, err, &stderr)
		}
		if status := shell.Run(t, "git", "status", "--porcelain").Stdout; status != statusBefore {
			t.Errorf("%q changed files:\n%s", args, status)
		}
	}
}
