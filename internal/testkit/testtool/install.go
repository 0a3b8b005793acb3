package testtool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	setupEnvtest = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"
	// envtest publishes only some patch releases.
	envtestVersion = "1.34.x"
)

// Names lists the pinned tools.
func Names() []string {
	names := make([]string, len(tools))
	for i, known := range tools {
		names[i] = known.name
	}
	return names
}

// Install fetches or builds a tool unless it is there, and returns its file.
// Progress goes to standard error.
func Install(ctx context.Context, name string) (file string, err error) {
	wanted, err := lookup(name)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(wanted.path()); err == nil || wanted.suppliedByUser() {
		return wanted.path(), err
	}
	if err := os.MkdirAll(cacheRoot, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(wanted.prefix() + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	// Another checkout may have held the lock.
	if _, err := os.Stat(wanted.path()); err == nil {
		return wanted.path(), nil
	}
	if err := wanted.install(ctx); err != nil {
		return "", fmt.Errorf("installing %s %s: %w", wanted.name, wanted.version, err)
	}
	return wanted.path(), nil
}

// install fills a staging folder and renames it, so that an interrupted run leaves no half of a tool.
func (t tool) install(ctx context.Context) error {
	fmt.Fprintf(os.Stderr, "installing %s %s in %s\n", t.name, t.version, t.prefix())
	staging := t.prefix() + ".partial"
	if err := errors.Join(os.RemoveAll(staging), os.RemoveAll(t.prefix())); err != nil {
		return err
	}
	fill := t.build
	if _, err := exec.LookPath("micromamba"); err == nil && t.conda != "" {
		fill = t.fromConda
	} else if t.asset {
		fill = t.fromEnvtest
	}
	if err := fill(ctx, staging); err != nil {
		return err
	}
	return os.Rename(staging, t.prefix())
}

func (t tool) fromConda(ctx context.Context, prefix string) error {
	_, err := output(ctx, "", "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", t.conda+"="+t.version)
	return err
}

func (t tool) fromEnvtest(ctx context.Context, prefix string) error {
	assets, err := output(ctx, cacheRoot, "go", "run", setupEnvtest, "use", envtestVersion,
		"--bin-dir", filepath.Join(cacheRoot, "envtest"), "--print", "path")
	if err != nil {
		return err
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(assets, t.name), filepath.Join(bin, t.name))
}

func (t tool) build(ctx context.Context, prefix string) error {
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		return err
	}
	pinned, bin := t.main+"@v"+t.version, filepath.Join(prefix, "bin")
	steps := [][]string{{"install", "-tags=" + t.tags, pinned}}
	if len(t.raised) > 0 {
		steps = [][]string{
			{"mod", "init", path.Join("tools", t.name)},
			append([]string{"get", pinned}, t.raised...),
			{"build", "-o", filepath.Join(bin, t.name), t.main},
		}
	}
	for _, step := range steps {
		command := loud(ctx, prefix, "go", step...)
		command.Env = append(command.Environ(), "GOBIN="+bin, "CGO_ENABLED=0", "GOWORK=off")
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
	}
	return nil
}

func loud(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	return command
}

func output(ctx context.Context, dir, program string, args ...string) (string, error) {
	command := loud(ctx, dir, program, args...)
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return strings.TrimSpace(string(printed)), nil
}
