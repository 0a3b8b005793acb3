//go:build unix

package cli_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// stubborn ignores signals, and so does its child. Both hold the pipe $STARTED open for as long as they live.
const stubborn = "#!/bin/sh\ntrap '' INT TERM\n(sleep 600 & wait) 3>\"$STARTED\"\n"

const kubeconfig = `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
clusters: [{name: c, cluster: {server: "SERVER"}}],
users: [{name: c, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: login, interactiveMode: Never}}}]}`

func TestInterruptEndsTheRunAndItsChildren(t *testing.T) {
	t.Parallel()
	for child, args := range map[string][]string{
		"go": nil, "operator-sdk": {"sdk", "init"}, "login": {"verify", "--kubeconfig", "kubeconfig", "--timeout", "1h"},
	} {
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
			t.Run(child+" "+signal.String(), func(t *testing.T) {
				t.Parallel()
				shell, bin := repository(t, "."), t.TempDir()
				server := httptest.NewTLSServer(http.NotFoundHandler())
				defer server.Close()
				started := filepath.Join(bin, "started")
				testtool.Must(t, errors.Join(syscall.Mkfifo(started, 0o600),
					os.WriteFile(filepath.Join(bin, child), []byte(stubborn), 0o755),
					os.WriteFile(filepath.Join(shell.Dir, "kubeconfig"), []byte(strings.Replace(kubeconfig, "SERVER", server.URL, 1)), 0o644)))
				var output strings.Builder
				command := exec.CommandContext(t.Context(), "ownerrbac", args...)
				command.Dir, command.Stdout, command.Stderr = shell.Dir, &output, &output
				command.Env = append(os.Environ(), "STARTED="+started, "OPERATOR_SDK=", "PATH="+bin+":"+os.Getenv("PATH"))
				testtool.Must(t, command.Start())
				pipe, err := os.Open(started)
				testtool.Must(t, err)
				defer pipe.Close()
				testtool.Must(t, command.Process.Signal(signal))
				// The pipe ends with the last child.
				_, err = io.ReadAll(pipe)
				testtool.Must(t, err)
				expectInterrupted(t, command, &output, shell)
			})
		}
	}
}

func expectInterrupted(t *testing.T, command *exec.Cmd, output *strings.Builder, shell testtool.Shell) {
	t.Helper()
	if err := command.Wait(); command.ProcessState.ExitCode() != 2 || output.String() != "ownerrbac: interrupted\n" {
		t.Errorf("%v: %s", err, output)
	}
	shell.Run(t, "git", "diff", "--no-index", "--exit-code", filepath.Join(exampleDir(), "config"), "config")
}

func TestInterruptTakesBackEditsWhoseReportIsStuck(t *testing.T) {
	t.Parallel()
	shell := repository(t, ".")
	unread, full, err := os.Pipe()
	testtool.Must(t, err)
	defer unread.Close()
	defer full.Close()
	testtool.Must(t, full.SetWriteDeadline(time.Now().Add(100*time.Millisecond)))
	if _, err := full.Write(make([]byte, 8<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe did not fill: %v", err)
	}
	var output strings.Builder
	command := exec.CommandContext(t.Context(), "ownerrbac")
	command.Dir, command.Stdout, command.Stderr = shell.Dir, full, &output
	testtool.Must(t, command.Start())
	for role := []byte{}; !strings.Contains(string(role), "finalizers"); time.Sleep(10 * time.Millisecond) {
		role, err = os.ReadFile(filepath.Join(shell.Dir, "config/rbac/role.yaml"))
		testtool.Must(t, err)
	}
	testtool.Must(t, command.Process.Signal(syscall.SIGTERM))
	expectInterrupted(t, command, &output, shell)
}
