// Package goload loads Go source on demand. The go command supplies the import
// graph; a declaration is parsed and type-checked only when it is asked for.
package goload

import (
	"context"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Options says what to load.
type Options struct {
	// Patterns are package patterns, relative to the root. The default is every module of the project.
	Patterns []string
	Tags     []string
	Progress func(string)
	// Full type-checks whole packages and all that they import, and narrows no search
	// by text. It is the slow reference that the lean load is tested against.
	Full bool
}

// Universe is the project's Go code and its dependencies. It is not safe for concurrent use.
type Universe struct {
	// Programs are the main packages. With none, the project is a library.
	Programs []*Package
	// Searched holds the packages that count: the project's own, the dependencies that work
	// with Kubernetes objects, and the helper libraries of Kubernetes that they use.
	Searched []*Package
	// Findings says what could not be read.
	Findings []model.Finding

	fset      *token.FileSet
	full      bool
	files     *fileReader
	roots     []*Package
	packages  map[string]*Package
	mentioned map[string][]*Decl
	uses      map[string]*nameUses
	parsed    map[*token.File]*Decl
	// moduleDirectories holds the modules that were listed, relative to the root.
	moduleDirectories []string
	// unparsedFiles holds the files of dependencies in which a body did not parse.
	unparsedFiles []*File
	// decls holds those of the searched packages, in order.
	decls       []*Decl
	fromProgram map[*Package]*liveSet
	kept        []string
	methods     map[string][]*Decl
	libraries   func() *libraryIndex
	reflection  func() *reflectionIndex
	syntaxError func() error
}

// Package is one package of the import graph.
type Package struct {
	Path string
	Name string
	// Dir is relative to the root, for a package of the project.
	Dir string
	// Local is set for a package of the project.
	Local bool
	// Missing says why the package's source could not be had.
	Missing string
	Types   *types.Package

	// module is set for a missing package.
	module       string
	goFiles      []string
	ignoredFiles []string
	otherCopies  []otherCopy
	imports      map[string]*Package
	// importers are the searched packages that import this one, if it is searched too.
	importers []*Package
	standard  bool
	// kubernetes is set for a package of one of kubernetesModules.
	kubernetes   bool
	universe     *Universe
	searched     bool
	unfiltered   bool
	checkedWhole bool
	source       *packageSource
}

// Load lists the project's packages and indexes those that count. It returns
// nil if the project has no Go code.
func Load(ctx context.Context, p *project.Project, options Options) (*Universe, error) {
	names, err := p.Files()
	if err != nil {
		return nil, err
	}
	sources := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isSource(name) })
	if len(sources) == 0 && len(options.Patterns) == 0 {
		return nil, nil //nolint:nilnil // A Helm operator has no Go, and that is no error.
	}
	if options.Progress != nil {
		options.Progress(listingStep(ctx, p))
	}
	u := &Universe{
		fset: token.NewFileSet(), full: options.Full, files: newFileReader(p),
		packages: map[string]*Package{}, mentioned: map[string][]*Decl{}, uses: map[string]*nameUses{}, parsed: map[*token.File]*Decl{},
		fromProgram: map[*Package]*liveSet{},
	}
	// The go command leaves a core idle for much of its run.
	defer u.files.readAhead(sources)()
	if err := u.list(ctx, p, names, options); err != nil {
		return nil, err
	}
	if options.Progress != nil {
		options.Progress("reading Go source")
	}
	u.choosePrograms(len(options.Patterns) > 0)
	if err := u.index(); err != nil {
		return nil, err
	}
	u.reportNewerGoVersions(names)
	u.syntaxError = sync.OnceValue(u.checkSyntax)
	u.libraries, u.reflection = sync.OnceValue(u.indexLibraries), sync.OnceValue(u.indexReflection)
	// The analysis uses one core, and these can use another.
	go func() {
		u.libraries()
		_ = u.syntaxError() // SyntaxError collects it.
	}()
	u.reportUnread(len(options.Patterns) > 0)
	return u, nil
}

func isSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") &&
		!strings.HasPrefix(name, "_") && !strings.Contains(name, "/_")
}

func (u *Universe) add(path, name string, goFiles []string) *Package {
	pkg := &Package{universe: u, unfiltered: u.full, Path: path, Name: name, goFiles: goFiles, imports: map[string]*Package{}}
	if name == "" {
		pkg.Name = assumedName(path)
	}
	pkg.Types = types.NewPackage(path, pkg.Name)
	pkg.Types.MarkComplete()
	if len(goFiles) > 0 {
		pkg.Dir, pkg.Local = u.files.inProject(filepath.Dir(goFiles[0]))
	}
	first, _, _ := strings.Cut(path, "/")
	pkg.standard = !pkg.Local && !strings.Contains(first, ".")
	pkg.kubernetes = !pkg.Local && isKubernetesPath(path)
	u.packages[path] = pkg
	return pkg
}

// PackageOf returns the package that declares an object, or nil for a predeclared one.
func (u *Universe) PackageOf(object types.Object) *Package {
	if object.Pkg() == nil {
		return nil
	}
	return u.packages[object.Pkg().Path()]
}

// Imports reports whether the package imports other directly.
func (p *Package) Imports(other *Package) bool { return p.imports[other.Path] == other }

// ImportsNamed reports whether the package directly imports one of this name.
func (p *Package) ImportsNamed(name string) bool {
	for _, imported := range p.imports {
		if imported.Name == name {
			return true
		}
	}
	return false
}

func (p *Package) sortedImports() []*Package {
	return slices.SortedFunc(maps.Values(p.imports), comparePackages)
}

func comparePackages(a, b *Package) int { return strings.Compare(a.Path, b.Path) }

// closure returns the packages and all that they import.
func closure(roots ...*Package) map[*Package]bool {
	seen := map[*Package]bool{}
	var visit func(*Package)
	visit = func(pkg *Package) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		for _, imported := range pkg.imports {
			visit(imported)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return seen
}
