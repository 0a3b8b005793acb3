package goload

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// File is one Go file, cut into declarations.
type File struct {
	// Name is as reports show it.
	Name    string
	Text    string
	Package *Package
	Decls   []*Decl

	err        error
	imports    map[string]*Package
	dotImports []*Package
	lineStarts []int
}

// fileReader reads each file once.
type fileReader struct {
	project *project.Project
	mutex   sync.Mutex
	files   map[string]func() *File
}

func newFileReader(p *project.Project) *fileReader {
	return &fileReader{project: p, files: map[string]func() *File{}}
}

// inProject returns a path relative to the root, if it lies in the project's own code.
func (r *fileReader) inProject(abs string) (string, bool) {
	relative, err := filepath.Rel(r.project.Root, abs)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	relative = filepath.ToSlash(relative)
	// CI jobs often keep the module cache inside the checkout.
	foreign := slices.Contains(strings.Split(relative, "/"), "vendor") || strings.Contains(relative, "@v")
	return relative, !foreign
}

// readAhead reads the project's files in the background until the returned function is called.
func (r *fileReader) readAhead(names []string) (stop func()) {
	var stopped atomic.Bool
	var reading sync.WaitGroup
	reading.Go(func() {
		for _, name := range names {
			if !stopped.Load() && !project.AnySide.Holds(name) {
				r.read(r.project.Abs(name), true)
			}
		}
	})
	return func() {
		stopped.Store(true)
		reading.Wait()
	}
}

func (r *fileReader) read(abs string, withMentions bool) *File {
	r.mutex.Lock()
	once := r.files[abs]
	if once == nil {
		once = sync.OnceValue(func() *File { return r.load(abs, withMentions) })
		r.files[abs] = once
	}
	r.mutex.Unlock()
	return once()
}

func (r *fileReader) load(abs string, withMentions bool) *File {
	file := r.open(abs)
	split(file, withMentions && filepath.Base(abs) != "zz_generated.deepcopy.go")
	return file
}

// buffers spare a second copy of each text, which would be half of all the garbage.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// open returns a file's text alone, and does not keep it.
func (r *fileReader) open(abs string) *File {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	file := &File{}
	var data []byte
	if name, own := r.inProject(abs); own {
		file.Name = name
		data, file.err = r.project.ReadInto(buffer, name)
	} else {
		data, file.err = project.CopyTo(buffer, os.DirFS(filepath.Dir(abs)), filepath.Base(abs))
	}
	file.Text = string(data)
	return file
}

// bulkFiles are large generated files that declare nothing a reference can flow through.
var bulkFiles = []string{"generated.pb.go", "types_swagger_doc_generated.go", "zz_generated.openapi.go", "openapi_generated.go"}

// readAll reads the packages' files on every core.
func (r *fileReader) readAll(packages ...*Package) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range packages {
		for _, abs := range pkg.wantedFiles() {
			group.Go(func() error {
				r.read(abs, pkg.searched)
				return nil
			})
		}
	}
	_ = group.Wait() // Each file keeps its own error.
}

func (p *Package) wantedFiles() []string {
	return slices.DeleteFunc(slices.Clone(p.goFiles), func(abs string) bool {
		return !p.Local && slices.Contains(bulkFiles, filepath.Base(abs))
	})
}

func (f *File) readImports() {
	if f.imports != nil {
		return
	}
	f.imports = map[string]*Package{}
	head := f.Text
	if len(f.Decls) > 0 {
		head = head[:f.Decls[0].start]
	}
	syntax, _ := parser.ParseFile(token.NewFileSet(), f.Name, head, parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range syntax.Imports {
		f.addImport(spec)
	}
}

func (f *File) addImport(spec *ast.ImportSpec) {
	path, _ := strconv.Unquote(spec.Path.Value)
	switch pkg := f.Package.imports[path]; {
	case pkg == nil:
	case spec.Name == nil:
		f.imports[pkg.Name] = pkg
	case spec.Name.Name == ".":
		f.dotImports = append(f.dotImports, pkg)
	default:
		f.imports[spec.Name.Name] = pkg
	}
}

// PositionAt returns the position of a byte of the file.
func (f *File) PositionAt(offset int) model.Position {
	if f.lineStarts == nil {
		start := 0
		for line := range strings.Lines(f.Text) {
			f.lineStarts = append(f.lineStarts, start)
			start += len(line)
		}
	}
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return model.Position{File: f.Name, Line: line, Column: offset - f.lineStarts[line-1] + 1, External: !f.Package.Local}
}
