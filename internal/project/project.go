// Package project finds an operator's root and reads its files.
package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// MaxFileSize is the size of the largest file that is read.
const MaxFileSize = 32 << 20

// ErrTooLarge is the cause of the error for a larger file.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)

// Project is a folder of source, with files held in memory laid over it.
type Project struct {
	// Root is absolute.
	Root string
	// Overlay holds the files that differ from the disk, by relative path.
	Overlay map[string][]byte

	disk     fs.FS
	walked   func() ([]string, error)
	scaffold func() (Scaffold, error)
}

// New returns the project at the absolute path root.
func New(root string, overlay map[string][]byte) *Project {
	disk := os.DirFS(root)
	return newProject(root, overlay, disk, sync.OnceValues(func() ([]string, error) { return walk(root, disk) }))
}

func newProject(root string, overlay map[string][]byte, disk fs.FS, walked func() ([]string, error)) *Project {
	p := &Project{Root: root, Overlay: overlay, disk: disk, walked: walked}
	p.scaffold = sync.OnceValues(func() (Scaffold, error) { return p.ReadScaffold(ScaffoldFile) })
	return p
}

// With returns the project as it would be after the edits.
func (p *Project) With(edits ...model.Edit) *Project {
	edited := newProject(p.Root, map[string][]byte{}, p.disk, p.walked)
	maps.Copy(edited.Overlay, p.Overlay)
	for _, edit := range edits {
		edited.Overlay[edit.Path] = edit.After
	}
	return edited
}

// Abs returns the path on disk of a file of the project.
func (p *Project) Abs(name string) string {
	return filepath.Join(p.Root, filepath.FromSlash(name))
}

// Exists reports whether the project has a file or folder of that name.
func (p *Project) Exists(name string) bool {
	if _, ok := p.Overlay[name]; ok {
		return true
	}
	_, err := fs.Stat(p.disk, name)
	return err == nil
}

// ReadFile returns a file's bytes. Its errors are [model.InputError]s.
func (p *Project) ReadFile(name string) ([]byte, error) { return p.ReadInto(new(bytes.Buffer), name) }

// ReadInto is ReadFile for a search through many files: the bytes hold only until the buffer is used again.
func (p *Project) ReadInto(buffer *bytes.Buffer, name string) ([]byte, error) {
	if data, ok := p.Overlay[name]; ok {
		return data, nil
	}
	info, err := fs.Stat(p.disk, name)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file")
	case info.Size() > MaxFileSize:
		err = ErrTooLarge
	default:
		buffer.Reset()
		buffer.Grow(int(info.Size()) + bytes.MinRead)
		_, err = CopyTo(buffer, p.disk, name)
	}
	if err != nil {
		// The position names the file already.
		return nil, &model.InputError{Position: model.Position{File: name}, Cause: cmp.Or(errors.Unwrap(err), err)}
	}
	return buffer.Bytes(), nil
}

// CopyTo replaces what a buffer holds by a file's bytes, and returns them.
func CopyTo(buffer *bytes.Buffer, disk fs.FS, name string) ([]byte, error) {
	file, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	buffer.Reset()
	_, err = buffer.ReadFrom(file)
	return buffer.Bytes(), cmp.Or(err, file.Close())
}

// Files lists, sorted, the files that can be part of the operator. It leaves
// out hidden folders, vendored code, module caches and test data, and enters no
// linked folder. It fails for a tree that is too large to be one project.
func (p *Project) Files() ([]string, error) {
	files, err := p.walked()
	if err != nil || len(p.Overlay) == 0 {
		return files, err
	}
	files = slices.AppendSeq(slices.Clone(files), maps.Keys(p.Overlay))
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Contents yields the chosen ones of [Project.Files] with their bytes, which are nil if they cannot be read.
// It is for searches: in a project that cannot be listed it finds nothing.
func (p *Project) Contents(chosen func(name string) bool) iter.Seq2[string, []byte] {
	files, _ := p.Files()
	return func(yield func(string, []byte) bool) {
		for _, name := range files {
			if !chosen(name) {
				continue
			}
			if data, _ := p.ReadFile(name); !yield(name, data) {
				return
			}
		}
	}
}

// Inside reports whether a slash-separated path is a folder or lies below it.
func Inside(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}
