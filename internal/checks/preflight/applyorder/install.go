// Package applyorder reads the objects that install an operator, in the order that they reach the cluster.
package applyorder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const stdinName = "<stdin>"

// Step is what one command sends, in order.
type Step []yamldoc.Document

// Install is the objects that install an operator.
type Install struct {
	// Name is the path, or the paths of the steps.
	Name  string
	Steps []Step
	// Partial is set when some objects could not be read.
	Partial bool
	// ByOLM is set for a bundle, whose cluster has OLM.
	ByOLM bool
	// Found is set if the user did not name the install, and so may do more before it.
	// Unordered is set if nothing says that its files are applied with one command.
	// Variant is set for one of several, which may be meant for clusters that have some add-on.
	Found, Unordered, Variant bool

	Findings []model.Finding
	Silences []model.Silence
}

// Options say what to read.
type Options struct {
	// Paths are absolute, or Stdin. Each is one step. None means the default overlay.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
	// Cluster is what a chart's templates see.
	Cluster served.Cluster
}

// Read reads an install. Positions are relative to p, and absolute outside it.
func Read(p *project.Project, options Options) (Install, error) {
	if len(options.Paths) == 0 {
		return reader{p, options}.readDefault()
	}
	var whole Install
	var names []string
	for _, name := range options.Paths {
		part, err := readPath(p, name, options)
		if err != nil {
			return Install{}, err
		}
		whole.Steps = append(whole.Steps, part.Steps...)
		whole.Partial, whole.ByOLM = whole.Partial || part.Partial, whole.ByOLM || part.ByOLM
		if within, inside := relative(p, name); inside {
			name = within
		}
		names = append(names, name)
		whole.Findings = append(whole.Findings, part.Findings...)
		whole.Silences = append(whole.Silences, part.Silences...)
	}
	whole.Name = strings.Join(names, " + ")
	return whole, nil
}

func readPath(p *project.Project, abs string, options Options) (Install, error) {
	if abs == Stdin {
		return readStream(options.Stdin)
	}
	if name, inside := relative(p, abs); inside {
		return reader{p, options}.read(name)
	}
	return readOutside(abs, options)
}

func relative(p *project.Project, abs string) (name string, inside bool) {
	name, err := filepath.Rel(p.Root, abs)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

func readStream(stdin io.Reader) (Install, error) {
	// One byte too many is enough for the parser to refuse the stream.
	data, readErr := io.ReadAll(io.LimitReader(stdin, project.MaxFileSize+1))
	objects, parseErr := yamldoc.Parse(stdinName, data)
	if len(objects) == 0 {
		return Install{}, cmp.Or(readErr, parseErr, noManifests(stdinName, ""))
	}
	silences, err := silence.InYAML(stdinName, data)
	stream := asApplied(objects)
	stream.Silences = silences
	stream.move(func(at *model.Position) { at.External = true })
	return stream, cmp.Or(readErr, err)
}

func asApplied(objects Step) Install {
	if isBundle(objects) {
		return asBundle(objects)
	}
	return Install{Steps: []Step{objects}}
}

// reader reads paths that lie within one project.
type reader struct {
	project *project.Project
	Options
}

func (r reader) readDefault() (Install, error) {
	if kustomize.File(r.project, project.DefaultOverlay) != "" {
		return r.read(project.DefaultOverlay)
	}
	return Install{Partial: true, Findings: []model.Finding{{
		Code: codes.InstallNotRead, Severity: model.Note,
		Message: "no manifest was checked: the project has no " + project.DefaultOverlay + " overlay",
		Fix:     "Name the folder, file or chart that installs the operator: ownerrbac preflight DIR.",
	}}}, nil
}

func (r reader) read(name string) (read Install, err error) {
	switch {
	case kustomize.IsFile(name):
		return r.read(path.Dir(name))
	case kustomize.File(r.project, name) != "":
		read = r.buildOverlay(name)
	case r.project.Exists(path.Join(name, "Chart.yaml")) || strings.HasSuffix(name, ".tgz"):
		read, err = r.renderChart(name)
	case r.project.Exists(path.Join(name, bundleMetadata)) && r.project.Exists(path.Join(name, "manifests")):
		return r.read(path.Join(name, "manifests"))
	default:
		read, err = r.readFiles(name)
	}
	if err != nil {
		return Install{}, err
	}
	files := silence.FilesOf(read.Findings)
	for _, object := range slices.Concat(read.Steps...) {
		files = append(files, object.Position.File)
	}
	silences, err := silence.InFiles(r.project, files)
	read.Name = cmp.Or(read.Name, name)
	read.Silences = append(read.Silences, silences...)
	return read, err
}

func (r reader) readFiles(name string) (Install, error) {
	files, err := r.walk(name)
	if err != nil {
		return Install{}, err
	}
	var objects Step
	for _, file := range files {
		data, err := r.project.ReadFile(file)
		if err != nil {
			return Install{}, err
		}
		documents, err := yamldoc.Parse(file, data)
		if err != nil {
			return Install{}, err
		}
		objects = append(objects, documents...)
	}
	switch {
	case slices.ContainsFunc(objects, func(object yamldoc.Document) bool { return object.Kind != "" }):
		return asApplied(objects), nil
	case name == "." && project.IsOperator(r.project.Root):
		return r.readDefault()
	}
	return Install{}, noManifests(name, " (a folder's .json, .yaml and .yml files are read, and its subfolders only with --recursive)")
}

func noManifests(name, hint string) error {
	return &model.InputError{Position: model.Position{File: name}, Cause: fmt.Errorf("holds no manifest%s", hint)}
}

// walk lists files as kubectl does: by name within each folder, hidden ones
// too, and a file that is named outright whatever its extension.
func (r reader) walk(top string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(r.project.Root), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return &model.InputError{Position: model.Position{File: name}, Cause: errors.Unwrap(err)}
		case entry.IsDir() && name != top && !r.Recursive:
			return fs.SkipDir
		case !entry.IsDir() && (name == top || isManifestFile(name)):
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

func isManifestFile(name string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(name))
}
