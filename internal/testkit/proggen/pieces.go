package proggen

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed pieces module.txtar
var files embed.FS

// A stage is a file of pieces. Most stages give a value of their own sort.
type stage string

const (
	carrierStage   stage = "carrier"
	joinStage      stage = "join"
	attachStage    stage = "attach"
	editStage      stage = "edit"
	settingStage   stage = "setting"
	writeStage     stage = "write"
	requestStage   stage = "request"
	guardStage     stage = "guard"
	callStage      stage = "call"
	unreachedStage stage = "unreached"
	ownedStage     stage = "owned"
	kindStage      stage = "kind"
)

// A part is what a value contributes to a request.
type part int

const (
	ownerPart part = iota
	flagPart
	dependentPart
)

// A sort is a kind of value that pieces hand to each other.
type sort struct {
	stage  stage
	goType string
	part   part
	// traits are what holds of the sort, besides its stage's name.
	traits string
	decoy  string
}

const otherDependent = "client.Object(&corev1.LimitRange{})"

// sorts are in the order in which a piece's inputs are made. The dependent is last, so that each owner gets its own.
var sorts = []sort{
	{"owner", "client.Object", ownerPart, "comparable object", "client.Object(&trees.$DecoyKind{})"},
	{"gvk", "schema.GroupVersionKind", ownerPart, "comparable", `trees.SchemeGroupVersion.WithKind("$DecoyKind")`},
	{kindStage, "string", ownerPart, "comparable", `"$DecoyKind"`},
	{"ref", "metav1.OwnerReference", ownerPart, "comparable", `metav1.OwnerReference{APIVersion: "$TreeVersion", Kind: "$DecoyKind"}`},
	{"refs", "[]metav1.OwnerReference", ownerPart, "", "[]metav1.OwnerReference{}"},
	{"fields", "map[string]any", ownerPart, "", "map[string]any{}"},
	{"patch", "[]byte", ownerPart, "", `[]byte("{}")`},
	{"manifest", "string", ownerPart, "comparable", `""`},
	{ownedStage, "client.Object", ownerPart, "comparable object", otherDependent},
	{"flag", "bool", flagPart, "comparable", "false"},
	{"block", "*bool", flagPart, "comparable", "ptr.To(false)"},
	{"child", "client.Object", dependentPart, "comparable object", otherDependent},
	{"typed", "*$Dependent", dependentPart, "comparable object pointer", "new($Dependent)"},
	{"loose", "*unstructured.Unstructured", dependentPart, "comparable object pointer", "new(unstructured.Unstructured)"},
	{"target", "client.Object", ownerPart, "comparable object", otherDependent},
	{"resource", "schema.GroupVersionResource", ownerPart, "comparable", `corev1.SchemeGroupVersion.WithResource("limitranges")`},
	{"objectName", "string", ownerPart, "comparable", `"decoy"`},
	{"rules", "[]rbacv1.PolicyRule", ownerPart, "", "[]rbacv1.PolicyRule{}"},
	{"role", "*rbacv1.Role", ownerPart, "comparable object pointer", "new(rbacv1.Role)"},
	{"uncached", "[]client.Object", dependentPart, "", "[]client.Object{}"},
	{"managerOptions", "manager.Options", dependentPart, "", "manager.Options{}"},
	{"toggle", "bool", flagPart, "comparable", "false"},
	{"mode", "string", flagPart, "comparable", `"decoy"`},
	{"sender", "client.Client", dependentPart, "", "client.Client(nil)"},
}

func sortOf(s stage) sort {
	return sorts[slices.IndexFunc(sorts, func(known sort) bool { return known.stage == s })]
}

type piece struct {
	stage                    stage
	name                     string
	weight                   int
	traits                   []string
	inputs                   []sort
	body, top, library, file string
	// dependency holds declarations of another module, and second the statements that only the second command runs.
	dependency, second string
}

func (p *piece) id() string { return string(p.stage) + "/" + p.name }

// wraps tells whether the code that follows goes inside the piece.
func (p *piece) wraps() bool { return strings.Contains(p.body+p.top, "$rest") }

// takes tells whether an input contributes that part.
func (p *piece) takes(expected part) bool {
	return slices.ContainsFunc(p.inputs, func(input sort) bool { return input.part == expected })
}

var placeholder = regexp.MustCompile(`\$\w+`)

var pieces = readPieces()

func readPieces() (all []*piece) {
	for _, name := range must(fs.Glob(files, "pieces/*.txtar")) {
		for _, entry := range txtar.Parse(must(files.ReadFile(name))).Files {
			all = append(all, parsePiece(stage(strings.TrimSuffix(path.Base(name), ".txtar")), entry))
		}
	}
	return all
}

func parsePiece(s stage, entry txtar.File) *piece {
	head := strings.Fields(entry.Name)
	p := &piece{stage: s, name: head[0], weight: must(strconv.Atoi(head[1])), traits: head[2:]}
	p.body, p.file, _ = strings.Cut(string(entry.Data), "== file\n")
	p.body, p.second, _ = strings.Cut(p.body, "== second\n")
	p.body, p.dependency, _ = strings.Cut(p.body, "== dependency\n")
	p.body, p.library, _ = strings.Cut(p.body, "== library\n")
	p.body, p.top, _ = strings.Cut(p.body, "== top\n")
	p.body = strings.TrimSpace(p.body)
	used := placeholder.FindAllString(p.body, -1)
	for _, input := range sorts {
		if slices.Contains(used, "$"+string(input.stage)) {
			p.inputs = append(p.inputs, input)
		}
	}
	return p
}

// must is for what is embedded, where an error is a mistake in this package.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
