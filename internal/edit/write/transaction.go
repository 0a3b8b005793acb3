package write

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// transaction writes every file beside its target before it replaces the first.
type transaction struct {
	root   *os.Root
	rename func(from, to string) error
	// scratch lists what to remove at the end: staged files, and new folders, which go only if empty.
	scratch []string
}

func (t *transaction) run(changes []change) error {
	defer t.clean()
	for _, next := range changes {
		if err := t.stage(next, next.After); err != nil {
			return fileError(next.Path, err)
		}
	}
	for i, next := range changes {
		if err := t.rename(next.getStagedName(), next.target); err != nil {
			return errors.Join(fileError(next.Path, err), t.undo(changes[:i]))
		}
	}
	return nil
}

// getStagedName returns the temporary file's name. It is fixed, so that the next run removes what a killed one left.
func (c change) getStagedName() string {
	return filepath.Join(cmp.Or(c.stagingDirectory, filepath.Dir(c.target)), "."+filepath.Base(c.target)+".ownerrbac-tmp")
}

func (t *transaction) stage(next change, content []byte) error {
	if err := t.makeDirectory(filepath.Dir(next.target)); err != nil {
		return err
	}
	name := next.getStagedName()
	_ = t.root.Remove(name) // If it stays, creating it fails.
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, next.mode)
	if err != nil {
		return err
	}
	t.scratch = append(t.scratch, name)
	if next.existing != nil {
		keepOwner(file, next.existing)
		err = file.Chmod(next.existing.Mode())
	}
	if err == nil {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (t *transaction) makeDirectory(name string) error {
	if _, err := t.root.Stat(name); !errors.Is(err, fs.ErrNotExist) || name == "." {
		return err
	}
	if err := t.makeDirectory(filepath.Dir(name)); err != nil {
		return err
	}
	if err := t.root.Mkdir(name, 0o777); err != nil {
		return err
	}
	t.scratch = append(t.scratch, name)
	return nil
}

func (t *transaction) undo(made []change) error {
	var failures []error
	for _, last := range made {
		if err := t.restore(last); err != nil {
			failures = append(failures, fmt.Errorf("%s keeps its new content: %w", last.Path, err))
		}
	}
	return errors.Join(failures...)
}

func (t *transaction) restore(last change) error {
	if last.existing == nil {
		return t.root.Remove(last.target)
	}
	if err := t.stage(last, last.Before); err != nil {
		return err
	}
	return t.rename(last.getStagedName(), last.target)
}

func (t *transaction) clean() {
	for _, name := range slices.Backward(t.scratch) {
		_ = t.root.Remove(name)
	}
}
