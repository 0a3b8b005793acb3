package project

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Locate moves a position to a regular file of the project: from a link to its target, from a file in an
// archive to the archive, and from a folder, or from what lies outside, to a file that stands for it.
func (p *Project) Locate(at model.Position) model.Position {
	name := path.Clean(at.File)
	if !fs.ValidPath(name) {
		name = "."
	}
	for name != "." && !p.Exists(name) {
		name = path.Dir(name)
	}
	if name != at.File {
		at = model.Position{}
	}
	if resolved, err := filepath.EvalSymlinks(p.Abs(name)); err == nil {
		if within, err := filepath.Rel(p.Root, resolved); err == nil && filepath.IsLocal(within) {
			name = filepath.ToSlash(within)
		}
	}
	if at.File = name; !p.isFolder(name) {
		return at
	}
	files, _ := p.Files() // A folder with no file stands for itself.
	for _, head := range append([]string{"Chart.yaml", "kustomization.yaml"}, rootFiles...) {
		if slices.Contains(files, path.Join(name, head)) {
			return model.Position{File: path.Join(name, head)}
		}
	}
	if first := slices.IndexFunc(files, func(file string) bool { return Inside(file, name) }); first >= 0 {
		return model.Position{File: files[first]}
	}
	return at
}

func (p *Project) isFolder(name string) bool {
	info, err := fs.Stat(p.disk, name)
	return err == nil && info.IsDir()
}
