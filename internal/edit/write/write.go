// Package write is the only package that changes the user's files.
package write

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// ErrChanged marks the error for a file that changed after the edits were planned.
var ErrChanged = errors.New("changed since it was read; run again")

// Another run holds the lock for milliseconds; anything longer is not ours.
const (
	lockTimeout = 30 * time.Second
	lockRetry   = 5 * time.Millisecond
)

// Apply makes all of the edits or none. A reader sees each file whole, old or
// new. An edit that another run has made already is left out.
func Apply(p *project.Project, edits []model.Edit) error {
	return ApplyIf(p, edits, func() error { return nil })
}

// applying is held for reading while files change.
var applying sync.RWMutex

// Halt waits for the edits that are being made, and keeps any other from starting. The process may then end.
func Halt() { applying.Lock() }

// ApplyIf is [Apply], and then calls confirm. If that fails, the edits are taken back.
func ApplyIf(p *project.Project, edits []model.Edit, confirm func() error) error {
	if len(edits) == 0 {
		return confirm()
	}
	return withLockedRoot(p.Root, func(root *os.Root) error {
		changes, err := inspect(root, edits)
		if err != nil {
			return err
		}
		t := &transaction{root: root, rename: root.Rename}
		if err := t.run(changes); err != nil {
			return err
		}
		if err := confirm(); err != nil {
			defer t.clean()
			return errors.Join(err, t.undo(changes))
		}
		return nil
	})
}

// withLockedRoot calls modify while no other run can write below directory, and [Halt] blocks.
func withLockedRoot(directory string, modify func(*os.Root) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := lockFor(directory)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s for writing: %w", directory, err)
	}
	defer func() { _ = lock.Unlock() }()
	applying.RLock()
	defer applying.RUnlock()
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return modify(root)
}

// Merge returns edits followed by later ones, with one edit for each path.
func Merge(edits []model.Edit, later ...model.Edit) []model.Edit {
	merged := slices.Clone(edits)
	for _, edit := range later {
		if index := slices.IndexFunc(merged, func(other model.Edit) bool { return other.Path == edit.Path }); index >= 0 {
			merged[index].After = edit.After
		} else {
			merged = append(merged, edit)
		}
	}
	return merged
}

// Check returns the error that Apply would, for edits that another program is
// to write. A file that is held in memory need not match the disk.
func Check(p *project.Project, edits []model.Edit) error {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, edit := range edits {
		_, _, err := inspectFile(root, edit)
		_, inMemory := p.Overlay[edit.Path]
		if differs := errors.Is(err, ErrChanged) || errors.Is(err, os.ErrNotExist); err != nil && (!inMemory || !differs) {
			return fileError(edit.Path, err)
		}
	}
	return nil
}

// change is an edit of a file whose links have been resolved.
type change struct {
	model.Edit
	// target is relative to the root.
	target string
	// stagingDirectory holds the temporary file, and is relative to the root. The default is the directory of target.
	stagingDirectory string
	// mode is that of a new file, before the umask.
	mode fs.FileMode
	// existing is nil for a new file.
	existing fs.FileInfo
}

func inspect(root *os.Root, edits []model.Edit) ([]change, error) {
	var changes []change
	for _, edit := range edits {
		next, done, err := inspectFile(root, edit)
		if err != nil {
			return nil, fileError(edit.Path, err)
		}
		same := slices.IndexFunc(changes, func(other change) bool { return other.target == next.target })
		switch {
		case same >= 0 && !bytes.Equal(changes[same].After, edit.After):
			return nil, fileError(edit.Path, errors.New("is the same file as "+changes[same].Path+", which needs another change"))
		case same < 0 && !done:
			changes = append(changes, next)
		}
	}
	return changes, nil
}

func inspectFile(root *os.Root, edit model.Edit) (next change, done bool, err error) {
	next.Edit, next.mode = edit, 0o666
	if next.target, err = resolve(root.Name(), edit.Path); err != nil {
		return next, false, err
	}
	next.existing, err = root.Lstat(next.target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && edit.Before == nil:
		return next, false, nil
	case err != nil:
		return next, false, err
	case !next.existing.Mode().IsRegular():
		return next, false, errors.New("not a regular file")
	}
	current, err := root.ReadFile(next.target)
	switch {
	case err != nil:
		return next, false, err
	case bytes.Equal(current, edit.After):
		return next, true, nil
	case !bytes.Equal(current, edit.Before):
		return next, false, ErrChanged
	case next.existing.Mode()&0o222 == 0:
		// The system would let root write it.
		return next, false, errors.New("the file is read-only")
	}
	// A rename needs no permission on the file that it replaces.
	file, err := root.OpenFile(next.target, os.O_WRONLY, 0)
	if err != nil {
		return next, false, err
	}
	return next, false, file.Close()
}

// resolve returns where a name leads, relative to the root, so that a link
// inside the project stays a link. The end of the name need not exist.
func resolve(root, name string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	existing, rest := filepath.Join(root, filepath.FromSlash(name)), ""
	resolved, err := filepath.EvalSymlinks(existing)
	for errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
		resolved, err = filepath.EvalSymlinks(existing)
	}
	if err != nil {
		return "", err
	}
	target, err := filepath.Rel(root, filepath.Join(resolved, rest))
	if err != nil || !filepath.IsLocal(target) {
		return "", errors.New("leads out of the project, to " + filepath.Join(resolved, rest))
	}
	return target, nil
}

// Target returns the file behind a name, which is the name itself unless it leads through a link inside the project.
func Target(p *project.Project, name string) string {
	if target, err := resolve(p.Root, name); err == nil {
		return filepath.ToSlash(target)
	}
	return name
}

func fileError(name string, cause error) error {
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return &model.InputError{Position: model.Position{File: name}, Cause: cause}
}
