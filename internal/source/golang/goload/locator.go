package goload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// locator maps an import path to a folder, from go.mod and go.sum alone.
type locator struct {
	modulePath string
	root       string
	env        goEnvironment
	versions   map[string]module.Version
	folders    map[string]moduleFolder
}

type goEnvironment struct{ GOROOT, GOMODCACHE, GOFLAGS, GOWORK string }

// cacheFolder returns where the module cache has a module, once it is downloaded.
func (e goEnvironment) cacheFolder(m module.Version) string {
	escaped, _ := module.EscapePath(m.Path)
	return filepath.Join(e.GOMODCACHE, escaped+"@"+m.Version)
}

type moduleFolder struct {
	Dir   string
	Error string
}

func newLocator(ctx context.Context, p *project.Project, dir string, guessImportPath func() string) (*locator, error) {
	l := &locator{root: p.Abs(dir), versions: map[string]module.Version{}, folders: map[string]moduleFolder{}}
	if err := goJSON(ctx, outside(), noWorkspace, &l.env, "env", "-json", "GOROOT", "GOMODCACHE"); err != nil {
		return nil, err
	}
	if name := path.Join(dir, "go.mod"); !p.Exists(name) {
		l.modulePath = guessImportPath()
	} else if err := l.readModule(p, name); err != nil {
		return nil, err
	}
	l.folders[l.modulePath] = moduleFolder{Dir: l.root}
	return l, nil
}

func (l *locator) readModule(p *project.Project, name string) error {
	data, err := p.ReadFile(name)
	if err != nil {
		return err
	}
	keepVersion := func(_, version string) (string, error) { return version, nil }
	file, err := modfile.Parse(name, data, keepVersion)
	if match := goDirective.FindSubmatch(data); err != nil && match != nil && isNewerGoVersion("go"+string(match[1])) {
		// A newer Go may have directives that modfile does not know.
		file, err = modfile.ParseLax(name, data, keepVersion)
	}
	if err != nil {
		return err
	}
	if file.Module == nil {
		return inputError(name, errors.New("no module line"))
	}
	l.modulePath = file.Module.Mod.Path
	// An old go.mod leaves out indirect requirements, and then go.sum names them.
	sums, _ := p.ReadFile(path.Join(path.Dir(name), "go.sum"))
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 3 && !strings.HasSuffix(fields[1], "/go.mod") &&
			semver.Compare(fields[1], l.versions[fields[0]].Version) > 0 {
			l.versions[fields[0]] = module.Version{Path: fields[0], Version: fields[1]}
		}
	}
	for _, required := range file.Require {
		l.versions[required.Mod.Path] = required.Mod
	}
	for _, replaced := range file.Replace {
		switch {
		case replaced.New.Version != "":
			l.versions[replaced.Old.Path] = replaced.New
		case filepath.IsAbs(replaced.New.Path):
			l.folders[replaced.Old.Path] = moduleFolder{Dir: replaced.New.Path}
		default:
			l.folders[replaced.Old.Path] = moduleFolder{Dir: filepath.Join(l.root, replaced.New.Path)}
		}
	}
	return nil
}

// find returns the package's folder, or else nothing and perhaps the reason.
func (l *locator) find(ctx context.Context, importPath string) (string, error) {
	for _, parent := range []string{filepath.Join(l.env.GOROOT, "src"), filepath.Join(l.root, "vendor")} {
		if dir := filepath.Join(parent, importPath); holdsSource(dir) && !l.isOwn(importPath) {
			return dir, nil
		}
	}
	var failure error
	for modulePath := importPath; modulePath != "." && modulePath != "/"; modulePath = path.Dir(modulePath) {
		folder := l.module(ctx, modulePath)
		if dir := filepath.Join(folder.Dir, importPath[len(modulePath):]); folder.Dir != "" && holdsSource(dir) {
			return dir, nil
		}
		if folder.Error != "" && failure == nil {
			failure = errors.New(folder.Error)
		}
	}
	return "", failure
}

// moduleOf returns the required module that a package would belong to. For one that is not required, it takes
// the first three elements of the path, which name a repository on the common hosts.
func (l *locator) moduleOf(importPath string) string {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		_, required := l.versions[prefix]
		if _, known := l.folders[prefix]; required || known {
			return prefix
		}
	}
	elements := strings.Split(importPath, "/")
	return path.Join(elements[:min(len(elements), 3)]...)
}

func (l *locator) isOwn(importPath string) bool {
	return project.Inside(importPath, l.modulePath) && holdsSource(filepath.Join(l.root, importPath[len(l.modulePath):]))
}

func (l *locator) module(ctx context.Context, modulePath string) moduleFolder {
	folder, known := l.folders[modulePath]
	version, required := l.versions[modulePath]
	if known || !required {
		return folder
	}
	folder.Dir = l.env.cacheFolder(version)
	if _, err := os.Stat(folder.Dir); err != nil {
		folder = moduleFolder{}
		if err := goJSON(ctx, outside(), noWorkspace, &folder, "mod", "download", "-json", "--", version.String()); err != nil {
			folder.Error = err.Error()
		}
	}
	l.folders[modulePath] = folder
	return folder
}

func holdsSource(dir string) bool {
	entries, _ := sourceEntries(dir)
	return len(entries) > 0
}

// outside returns a folder that lies in no module, whose go.sum a download would extend. TMPDIR may lie in one.
func outside() string { return filepath.VolumeName(os.TempDir()) + string(filepath.Separator) }

// An empty GOFLAGS would leave those of `go env -w` in force.
var noWorkspace = []string{"GOWORK=off", "GOFLAGS=-buildvcs=false"}

func goJSON[T goEnvironment | moduleFolder](ctx context.Context, dir string, env []string, into *T, args ...string) error {
	command := exec.CommandContext(ctx, "go", args...) //nolint:gosec // The arguments name a module, after "--".
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	// A failed download exits 1 and gives its reason in the JSON.
	output, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = fmt.Errorf("%w: stderr: %s", err, failed.Stderr)
	}
	if json.Unmarshal(output, into) != nil {
		return fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return nil
}
