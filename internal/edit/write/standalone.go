package write

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// ReplaceFile is [ApplyIf] for one file that the user has named, inside or outside a project. Its directory must exist.
func ReplaceFile(name string, content []byte, confirm func() error) error {
	target, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	edit := model.Edit{After: content}
	info, err := os.Stat(target)
	if err == nil && info.Mode().IsRegular() {
		if target, err = filepath.EvalSymlinks(target); err == nil {
			edit.Before, err = os.ReadFile(target) //nolint:gosec // The user named it.
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError(name, err)
	}
	edit.Path = filepath.Base(target)
	return ApplyIf(project.New(filepath.Dir(target), nil), []model.Edit{edit}, confirm)
}

// InstallExecutable atomically replaces whatever is at name, a path relative to directory, even a link or a running
// program. The temporary file is created in directory itself.
func InstallExecutable(directory, name string, content []byte) error {
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	return withLockedRoot(directory, func(root *os.Root) error {
		executable := change{Path: filepath.Join(directory, name), After: content, target: name, stagingDirectory: ".", mode: 0o755}
		return (&transaction{root: root, rename: root.Rename}).run([]change{executable})
	})
}

// RemoveFile removes name, a path relative to directory, and each of its parents below directory that becomes empty.
func RemoveFile(directory, name string) error {
	if err := os.Remove(filepath.Join(directory, name)); err != nil {
		return err
	}
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		_ = os.Remove(filepath.Join(directory, parent)) // It fails for a directory that is not empty.
	}
	return nil
}
