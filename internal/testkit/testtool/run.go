package testtool

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// Shell says where and how programs run.
type Shell struct {
	Dir string
	// Env is added to the test's environment, as NAME=value.
	Env   []string
	Stdin string
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Output returns both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Try runs a program, which may exit with any code.
func (s Shell) Try(t testing.TB, program string, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = s.Dir
	command.Env = append(command.Environ(), s.Env...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(s.Stdin), &stdout, &stderr
	if err := command.Run(); err != nil {
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			t.Fatalf("%s: %v", command, err)
		}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: command.ProcessState.ExitCode()}
}

// Run runs a program that must succeed.
func (s Shell) Run(t testing.TB, program string, args ...string) Result {
	t.Helper()
	result := s.Try(t, program, args...)
	if result.ExitCode != 0 {
		t.Fatalf("%s %s: exit %d\n%s", program, strings.Join(args, " "), result.ExitCode, result.Output())
	}
	return result
}
