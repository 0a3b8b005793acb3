package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// directoryReader gathers the files that Helm's directory loader would. That loader
// reads the disk alone, and so cannot see a planned edit.
type directoryReader struct {
	project *project.Project
	dir     string
	ignored *ignore.Rules
	names   map[string]bool
	entries int
}

func readDirectory(p *project.Project, dir string) ([]*archive.BufferedFile, error) {
	if !p.Exists(path.Join(dir, "Chart.yaml")) {
		return nil, inputError(dir, errors.New("not a chart: it has no Chart.yaml"))
	}
	rules, _ := p.ReadFile(path.Join(dir, ignore.HelmIgnore)) // If it exists, it is read again with the rest.
	ignored, err := ignore.Parse(bytes.NewReader(rules))
	if err != nil {
		return nil, inputError(path.Join(dir, ignore.HelmIgnore), err)
	}
	ignored.AddDefaults()
	f := directoryReader{project: p, dir: dir, ignored: ignored, names: map[string]bool{}}
	if err := f.list(""); err != nil {
		return nil, inputError(dir, err)
	}
	for file := range p.Overlay {
		// Some files exist only in memory.
		if _, err := os.Lstat(p.Abs(file)); err != nil && project.Inside(file, dir) {
			f.names[strings.TrimPrefix(file, dir+"/")] = true
		}
	}
	return f.read()
}

// list follows links, as Helm does. The limit on files ends a cycle of them.
func (f *directoryReader) list(under string) error {
	entries, err := os.ReadDir(f.project.Abs(path.Join(f.dir, under)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if f.entries += len(entries); f.entries > MaxFiles {
		return fmt.Errorf("more than the limit of %d files in a chart", MaxFiles)
	}
	for _, entry := range entries {
		name := path.Join(under, entry.Name())
		info, err := os.Stat(f.project.Abs(path.Join(f.dir, name)))
		switch {
		case err != nil:
			return inputError(path.Join(f.dir, name), errors.Unwrap(err))
		case name == ".git" || f.ignored.Ignore(name, info):
		case !info.IsDir():
			f.names[name] = true
		default:
			if err := f.list(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *directoryReader) read() ([]*archive.BufferedFile, error) {
	files := make([]*archive.BufferedFile, 0, len(f.names))
	size := 0
	for _, name := range slices.Sorted(maps.Keys(f.names)) {
		data, err := f.project.ReadFile(path.Join(f.dir, name))
		if err != nil {
			return nil, err
		}
		if size += len(data); size > MaxSize {
			return nil, inputError(f.dir, fmt.Errorf("larger than the limit of %d MiB for a chart", MaxSize>>20))
		}
		files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	}
	return files, nil
}
