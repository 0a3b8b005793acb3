//go:build unix

package write

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func newProject(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	p := project.New(t.TempDir(), nil)
	for name, content := range files {
		testtool.Must(t, os.MkdirAll(filepath.Dir(p.Abs(name)), 0o755))
		testtool.Must(t, os.WriteFile(p.Abs(name), []byte(content), 0o644))
	}
	return p
}

// snapshot describes everything below a folder.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	testtool.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if found[name] = entry.Type().String(); entry.Type().IsRegular() {
			data, err := os.ReadFile(filepath.Join(dir, name))
			found[name] = string(data)
			return err
		}
		return err
	}))
	return found
}

func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := snapshot(t, dir); !maps.Equal(got, want) {
		t.Errorf("got %.40q\nwant %.40q", got, want)
	}
}

func replace(name string) model.Edit {
	return model.Edit{Path: name, Before: []byte("old"), After: []byte("new")}
}

func create(name string) model.Edit { return model.Edit{Path: name, After: []byte("new")} }

func TestApplyKeepsModesOwnersAndLinks(t *testing.T) {
	p := newProject(t, map[string]string{"a": "old", "real/b": "old"})
	testtool.Must(t, os.Chmod(p.Abs("a"), 0o757))
	testtool.Must(t, os.Symlink(p.Abs("real/b"), p.Abs("link")))
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		testtool.Must(t, os.Chown(p.Abs("a"), owner, owner))
	}
	want := snapshot(t, p.Root)
	maps.Copy(want, map[string]string{"a": "new", "real/b": "new", "x": want["real"], "x/y": want["real"], "x/y/z": "new"})
	for range 2 {
		testtool.Must(t, Apply(p, []model.Edit{replace("a"), replace("link"), replace("real/b"), create("x/y/z")}))
		expect(t, p.Root, want)
	}
	info, err := os.Stat(p.Abs("a"))
	testtool.Must(t, err)
	if got := info.Sys().(*syscall.Stat_t).Uid; info.Mode() != 0o757 || int(got) != owner {
		t.Errorf("mode %v, owner %d", info.Mode(), got)
	}
}

func TestNoFileChangesOnAnError(t *testing.T) {
	outside := newProject(t, map[string]string{"role": "old"})
	p := newProject(t, map[string]string{"first": "old", "readonly": "old", "changed": "other", "blocked": "old", ".blocked.ownerrbac-tmp/x": ""})
	testtool.Must(t, os.Chmod(p.Abs("readonly"), 0o444))
	for name, target := range map[string]string{"file-out": outside.Abs("role"), "dir-out": outside.Root, "dangling": outside.Abs("none"), "twin": "first"} {
		testtool.Must(t, os.Symlink(target, p.Abs(name)))
	}
	inside, beyond := snapshot(t, p.Root), snapshot(t, outside.Root)
	for want, edit := range map[string]model.Edit{
		"readonly: the file is read-only":        replace("readonly"),
		"changed: changed since it was read":     replace("changed"),
		"blocked: changed since it was read":     create("blocked"),
		"gone: no such file":                     replace("gone"),
		"blocked: file exists":                   replace("blocked"),
		"file-out: leads out of the project":     replace("file-out"),
		"dir-out/role: leads out of the project": replace("dir-out/role"),
		"dir-out/a/b: leads out of the project":  create("dir-out/a/b"),
		"../x: leads out of the project":         create("../x"),
		"dangling: not a regular file":           create("dangling"),
		"dangling/x: path escapes":               create("dangling/x"),
		"twin: is the same file as first":        {Path: "twin", Before: []byte("old"), After: []byte("third")},
	} {
		if err := Apply(p, []model.Edit{replace("first"), create("new/folder/file"), edit}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expect(t, p.Root, inside)
		expect(t, outside.Root, beyond)
	}
}

// runWith makes the edits, with fault called before each rename.
func runWith(t *testing.T, dir string, edits []model.Edit, fault func(target string) error) error {
	t.Helper()
	root, err := os.OpenRoot(dir)
	testtool.Must(t, err)
	defer func() { testtool.Must(t, root.Close()) }()
	changes, err := inspect(root, edits)
	testtool.Must(t, err)
	return (&transaction{root: root, rename: func(from, to string) error {
		if err := fault(to); err != nil {
			return err
		}
		return root.Rename(from, to)
	}}).run(changes)
}

func TestAFailedRenameUndoesTheOthers(t *testing.T) {
	p := newProject(t, map[string]string{"a": "old", "b": "old"})
	want := snapshot(t, p.Root)
	err := runWith(t, p.Root, []model.Edit{replace("a"), create("x/y"), replace("b")}, func(target string) error {
		return map[string]error{"b": syscall.EIO}[target]
	})
	if !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v", err)
	}
	expect(t, p.Root, want)
}

const childDir = "OWNERRBAC_TEST_WRITE_DIR"

// inChild runs the calling test again in a process of its own, which finds its folder in childDir.
func inChild(t *testing.T, dir string) ([]byte, error) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(child.Environ(), childDir+"="+dir)
	return child.CombinedOutput()
}

func TestAKilledRunLeavesWholeFilesAndTheNextFinishes(t *testing.T) {
	edits := []model.Edit{replace("a"), replace("b")}
	if dir := os.Getenv(childDir); dir != "" {
		_, err := lockFor(dir).TryLock()
		testtool.Must(t, err)
		testtool.Must(t, runWith(t, dir, edits, func(target string) error {
			if target == "b" {
				return syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
			return nil
		}))
	}
	p := newProject(t, map[string]string{"a": "old", "b": "old"})
	want := snapshot(t, p.Root)
	if output, err := inChild(t, p.Root); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("%v: %s", err, output)
	}
	if got := snapshot(t, p.Root); got["a"] != "new" || got["b"] != "old" {
		t.Errorf("after the kill: %q", got)
	}
	testtool.Must(t, Apply(p, edits))
	want["a"], want["b"] = "new", "new"
	expect(t, p.Root, want)
}

func TestAWriteThatRunsOutOfSpaceChangesNothing(t *testing.T) {
	const limit = 1 << 20
	if dir := os.Getenv(childDir); dir != "" {
		testtool.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}))
		large := model.Edit{Path: "b", Before: []byte("old"), After: make([]byte, 2*limit)}
		if err := Apply(project.New(dir, nil), []model.Edit{replace("a"), large}); !errors.Is(err, syscall.EFBIG) {
			t.Fatalf("got %v", err)
		}
		return
	}
	p := newProject(t, map[string]string{"a": "old", "b": "old"})
	want := snapshot(t, p.Root)
	if output, err := inChild(t, p.Root); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	expect(t, p.Root, want)
}

func TestRunsAtOnceLoseNoChange(t *testing.T) {
	const runs = 8
	p := newProject(t, map[string]string{"a": "", "b": ""})
	var group sync.WaitGroup
	for run := range runs {
		group.Go(func() {
			for err := ErrChanged; err != nil; {
				if !errors.Is(err, ErrChanged) {
					t.Error(err)
					return
				}
				before, _ := p.ReadFile("a")
				after := fmt.Appendf(bytes.Clone(before), "%d\n", run)
				err = Apply(p, []model.Edit{{Path: "a", Before: before, After: after}, {Path: "b", Before: before, After: after}})
			}
		})
	}
	group.Wait()
	got := snapshot(t, p.Root)
	for run := range runs {
		if strings.Count(got["a"], strconv.Itoa(run)) != 1 || got["a"] != got["b"] || len(got) != len([]string{".", "a", "b"}) {
			t.Fatalf("got %q", got)
		}
	}
}
