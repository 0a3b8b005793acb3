package applyorder

import (
	"errors"
	"path"
	"path/filepath"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// readOutside reads a path that is no part of the project, such as a folder of release files.
func readOutside(abs string, options Options) (Install, error) {
	root, err := project.FindRoot(filepath.Dir(abs))
	if err != nil {
		return Install{}, err
	}
	other := project.New(root, nil)
	name, _ := relative(other, abs)
	makeAbsolute := func(at *model.Position) {
		at.File, at.External = path.Join(filepath.ToSlash(root), at.File), true
	}
	read, err := reader{other, options}.read(name)
	if bad, ok := errors.AsType[*model.InputError](err); ok {
		makeAbsolute(&bad.Position)
	}
	read.move(makeAbsolute)
	return read, err
}

// move changes every position of the install.
func (in *Install) move(change func(*model.Position)) {
	for _, step := range in.Steps {
		for i := range step {
			change(&step[i].Position)
		}
	}
	for i := range in.Findings {
		change(&in.Findings[i].Position)
	}
	for i := range in.Silences {
		change(&in.Silences[i].Marker)
	}
}
