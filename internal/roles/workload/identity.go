package workload

import (
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// identity is what a project calls itself.
type identity struct {
	module string
	// names come from its files, the surest first. The name of its folder is none: a checkout may have any.
	names []string
	// images are the last elements of the images that the Makefile builds.
	images []string
}

// repositoryDepth is the number of elements in host/owner/repository.
const repositoryDepth = 3

// readIdentity takes the module from the root or, failing that, from above one of the programs.
func readIdentity(p *project.Project, commands *script.Commands, programs []model.Program) identity {
	// A project may have neither file.
	goMod, _ := p.ReadFile("go.mod")
	scaffold, _ := p.Scaffold()
	for _, program := range programs {
		for dir := program.Dir; goMod == nil && path.Dir(dir) != dir; dir = path.Dir(dir) {
			goMod, _ = p.ReadFile(path.Join(dir, "go.mod"))
		}
	}
	id := identity{module: modfile.ModulePath(goMod)}
	if id.module == "" {
		id.module = importPathOfRoot(p, programs)
	}
	if prefix, _, _ := module.SplitPathVersion(id.module); prefix != "" {
		id.names = append(id.names, path.Base(prefix))
		if elements := strings.Split(prefix, "/"); len(elements) > repositoryDepth {
			id.names = append(id.names, elements[repositoryDepth-1])
		}
	}
	if scaffold.Name != "" {
		id.names = append(id.names, scaffold.Name)
	}
	for _, reference := range commands.Images() {
		built := parseImage(reference)
		id.images = append(id.images, normalize(built.name))
		if len(id.names) == 0 && !built.isPlaceholder() && !strings.Contains(built.name, script.Unknown) {
			id.names = []string{built.name}
		}
	}
	return id
}

// importPathOfRoot reads the import path of a project with no go.mod from the way its programs import its other packages.
func importPathOfRoot(p *project.Project, programs []model.Program) string {
	files, _ := p.Files() // Discovery has listed them before.
	for _, name := range files {
		if path.Ext(name) != ".go" || !slices.Contains(programs, model.Program{Dir: path.Dir(name)}) {
			continue
		}
		data, _ := p.ReadFile(name) // The scan reports a file that cannot be read.
		file, _ := parser.ParseFile(token.NewFileSet(), name, data, parser.ImportsOnly)
		for _, imported := range file.Imports {
			full := strings.Trim(imported.Path.Value, `"`)
			elements := strings.SplitN(full, "/", repositoryDepth+1)
			isLocal := func(name string) bool { return path.Dir(name) == elements[repositoryDepth] }
			if len(elements) > repositoryDepth && slices.ContainsFunc(files, isLocal) && !p.Exists(path.Join("vendor", full)) {
				return path.Join(elements[:repositoryDepth]...)
			}
		}
	}
	return ""
}

// image is a reference without its tag.
type image struct {
	repository, name string
}

func parseImage(reference string) image {
	reference, _, _ = strings.Cut(reference, "@sha")
	if at := strings.LastIndex(reference, ":"); at > strings.LastIndex(reference, "/") {
		reference = reference[:at]
	}
	return image{repository: reference, name: reference[strings.LastIndex(reference, "/")+1:]}
}

// isPlaceholder reports whether the image's name is filled in at install time.
func (i image) isPlaceholder() bool {
	return i.name == "" || strings.ContainsAny(i.name, "$({<") || strings.HasPrefix(i.name, "__") ||
		strings.ContainsFunc(i.name, unicode.IsUpper) || i.repository == i.name && isRoleWord(i.name)
}

// isMain reports whether an image is the one that the project is named after.
func (id identity) isMain(i image) bool {
	if i.isPlaceholder() {
		return false
	}
	if isRoleWord(i.name) {
		// Of widgets-operator, widgets/operator is the image, and widgets/controller may be the operand's.
		other := slices.ContainsFunc(id.names, func(name string) bool { return endsWith(name, "operator") && i.name != "operator" })
		return !other && (id.isNamedIn(path.Dir(i.repository)) || id.sharesMakerWith(i))
	}
	return slices.Contains(id.images, normalize(i.name)) || slices.ContainsFunc(id.names, func(name string) bool {
		// An image named for the stem alone is the operand's, as redis is redis-operator's.
		return normalize(name) == normalize(i.name) || stem(name) == stem(i.name) && stem(i.name) != normalize(i.name)
	})
}

// owns reports whether an image may be built from the project.
func (id identity) owns(i image) bool {
	return i.isPlaceholder() || id.isMain(i) || id.isNamedIn(i.repository)
}

// isNamedIn reports whether a name is made from the project's.
func (id identity) isNamedIn(text string) bool {
	return slices.ContainsFunc(id.names, func(name string) bool { return stem(name) != "" && holds(text, stem(name)) })
}

// sharesMakerWith reports whether the image is published under the module's owner.
func (id identity) sharesMakerWith(i image) bool {
	elements := strings.Split(id.module, "/")
	return len(elements) > 1 && strings.EqualFold(elements[min(1, len(elements)-2)], path.Base(path.Dir(i.repository)))
}

var wordPattern = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

func words(name string) []string {
	found := wordPattern.FindAllString(name, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

// normalize makes "redis-operator" equal to "redisoperator".
func normalize(name string) string { return strings.Join(words(name), "") }

// stem returns a name without the words that every operator has in it.
func stem(name string) string {
	return strings.Join(slices.DeleteFunc(words(name), func(word string) bool {
		return slices.Contains([]string{"operator", "controller", "controllers", "manager", "k8s", "kubernetes"}, word)
	}), "")
}

// isRoleWord reports whether a name says no more than "the operator".
func isRoleWord(name string) bool { return stem(name) == "" && normalize(name) != "" }

// holds reports whether some whole words of a text spell a name.
func holds(text, name string) bool {
	all := words(text)
	for end := range all {
		if endsWith(strings.Join(all[:end+1], "-"), name) {
			return true
		}
	}
	return false
}

// endsWith reports whether the last words of a text spell a name.
func endsWith(text, name string) bool {
	all, wanted := words(text), normalize(name)
	for start := range all {
		if strings.Join(all[start:], "") == wanted {
			return true
		}
	}
	return false
}
