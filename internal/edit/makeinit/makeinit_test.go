package makeinit

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// In the cases, «» enclose what wiring adds, less the definitions at the end.
const (
	generate = "\t$(CONTROLLER_GEN) rbac:roleName=manager-role crd paths=\"./...\"\n"
	called   = "«" + callWithMarkers + "»"
)

var goMakefiles = map[string]string{
	"scaffold":            "all: build\n\nmanifests: controller-gen ## Generate: CRDs; RBAC.\n" + generate + called + "\ngenerate:\n\t$(CONTROLLER_GEN) object\n",
	"quoted program":      "manifests:\n\t\"$(CONTROLLER_GEN)\" rbac:roleName=manager crd\n" + called,
	"copy follows":        "manifests:\n" + generate + called + "\tcp config/rbac/role.yaml chart/\n",
	"continued command":   "manifests:\n\tcontroller-gen \\\n\t\trbac:roleName=m\\\n  paths=\"./a;./b\"\n" + called + "\tcp a b\n",
	"two in a row":        "manifests:\n" + generate + generate + called + "\tcp a b\n",
	"copy between two":    "manifests:\n" + generate + called + "\tcp a b\n" + generate + called,
	"in another folder":   "manifests:\n\tcd apis; $< rbac:roleName=m paths=./... 2>&1 || exit 1\n" + called,
	"in a conditional":    "manifests:\nifdef A\n" + generate + called + "else\n" + generate + called + "endif\n",
	"after a comment":     "manifests:\n# note\n\n" + generate + called,
	"inline recipe":       "all:\nmanifests: ; controller-gen rbac:roleName=m\n" + called,
	"options in variable": "RBAC := rbac:roleName=m\nALL = crd ${RBAC} $(ALL)\nmanifests:\n\tcontroller-gen $(ALL)\n" + called,
	"canned recipe":       "define gen\nfake: rule\n\tcontroller-gen rbac:roleName=$(1)\nendef\nmanifests:\n\t$(call gen,m)\n" + called,
	"prerequisite":        "manifests: rbac copy\nrbac:\n" + generate + called + "verify:\n" + generate,
	"recursive make":      "manifests:\n\t$(MAKE) rbac\nrbac:\n" + generate + called + "verify:\n" + generate,
	"only generator":      "generate-rbac: $(shell echo a:b)\n" + generate + called,
	"target variable":     "manifests: ROLE = m\nmanifests::\n" + generate + called,
	"look-alikes":         "manifests:\n\t# rbac:roleName=old\n\techo rbac:roleName=m\n\tcontroller-gen crd output:rbac:dir=x\n" + generate + called,
	"check is no wiring":  "manifests:\n" + generate + called + "\townerrbac check\n\techo ownerrbac\n\tgo install ../ownerrbac\n",
	"too early":           "manifests:\n\townerrbac\n" + generate + called,
	"piped":               "manifests:\n\tcontroller-gen rbac:roleName=m output:stdout | sed s/a/b/ >role.yaml\n" + called,
	"in a loop":           "manifests:\n\tfor d in a b; do controller-gen rbac:roleName=$$d; done\n" + called,
	"goes on with CRDs":   "manifests:\n\tcontroller-gen rbac:roleName=m && \\\n\tcp -a config/crd/bases api/\n" + called,
	"not UTF-8":           "# caf\xe9\nmanifests:\n" + generate + called,
}

var helmMakefiles = map[string]string{
	"scaffold":          "deploy:« ownerrbac» kustomize ## Deploy.\n\tapply\nundeploy:\n\tdelete\nbundle:« ownerrbac»\n\tpack\nbundle-push:\n",
	"no space":          "deploy:« ownerrbac »kustomize\n\tapply\n",
	"one rule for both": "deploy bundle:« ownerrbac» kustomize\n\tapply\n",
	"several rules":     "deploy: IMG=a:b\ndeploy: ## Deploy.\ndeploy:« ownerrbac» a\n\tapply\ndeploy: b\n",
	"first is used":     "deploy: install.yaml\n«" + call + "»\tkubectl apply -f $<\n",
}

// forms are ways in which editors save a file.
var forms = map[string]func(string) string{
	"plain": func(text string) string { return text },
	"CRLF":  strings.NewReplacer("\n", "\r\n").Replace,
	"BOM":   func(text string) string { return "\uFEFF" + text },
}

func split(marked string) (before, after string) {
	for part := range strings.SplitSeq(marked, "»") {
		kept, added, _ := strings.Cut(part, "«")
		before, after = before+kept, after+kept+added
	}
	return before, after
}

func newProject(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	overlay := map[string][]byte{}
	for name, text := range files {
		overlay[name] = []byte(text)
	}
	return project.New(t.TempDir(), overlay)
}

// wired returns the project after wiring, which must change it once and only once.
func wired(t *testing.T, p *project.Project) *project.Project {
	t.Helper()
	wiring, err := Plan(p, "")
	if err != nil || Wired(p) {
		t.Fatalf("not to be wired: %v\n%s", err, p.Overlay["Makefile"])
	}
	if p = p.With(wiring.Edits...); !Wired(p) {
		t.Errorf("still not wired:\n%s", p.Overlay["Makefile"])
	}
	return p
}

func expect(t *testing.T, p *project.Project, name, want string) {
	t.Helper()
	if got := string(p.Overlay[name]); got != want {
		t.Errorf("%s is\n%q\nwant\n%q", name, got, want)
	}
}

func TestPlan(t *testing.T) {
	for _, kind := range []struct {
		marker, ending string
		makefiles      map[string]string
	}{
		{"go.mod", macroDefinition, goMakefiles},
		{"watches.yaml", macroDefinition + targetHeader + call, helmMakefiles},
	} {
		for name, marked := range kind.makefiles {
			for form, save := range forms {
				t.Run(kind.marker+"/"+name+"/"+form, func(t *testing.T) {
					before, after := split(marked)
					for _, saved := range []string{save(before), strings.TrimRight(save(before), "\r\n")} {
						p := newProject(t, map[string]string{"Makefile": saved, kind.marker: ""})
						expect(t, wired(t, p), "Makefile", save(after+kind.ending))
					}
				})
			}
		}
	}
}

func TestHybridProjectIsWiredInManifests(t *testing.T) {
	before, after := split("manifests:\n" + generate + called + "deploy: manifests\n")
	expect(t, wired(t, newProject(t, map[string]string{"Makefile": before, "watches.yaml": ""})), "Makefile", after+macroDefinition)
}

func TestSummaryNamesTheNextStep(t *testing.T) {
	for makefile, goal := range map[string]string{"manifests: a\na:\n" + generate: "manifests", "roles:\n" + generate: "roles", "deploy:\n": "ownerrbac"} {
		wiring, err := Plan(newProject(t, map[string]string{"Makefile": makefile, "watches.yaml": ""}), "")
		if want := "Changed Makefile to run ownerrbac. Next: make " + goal; err != nil || wiring.Summary != want {
			t.Errorf("got %q, %v, want %q", wiring.Summary, err, want)
		}
	}
}

func TestIncludedFiles(t *testing.T) {
	before, after := split("include GNUmakefile\nmanifests:\n" + generate + called)
	for _, include := range []string{"include make/gen.mk", "-include absent.mk ./make/*.mk # all", "include $(wildcard $(CURDIR)/make/*.mk)"} {
		p := wired(t, newProject(t, map[string]string{"GNUmakefile": include + "\n", "Makefile": "", "make/gen.mk": before}))
		expect(t, p, "make/gen.mk", after)
		expect(t, p, "GNUmakefile", include+"\n"+macroDefinition)
	}
}

func TestWiringByHandIsKept(t *testing.T) {
	for _, text := range []string{
		"manifests:\n" + generate + "\t@ownerrbac --markers\n",
		"manifests:\n" + generate + "\t\"$(OWNERRBAC)\"\n",
		"manifests:\n" + generate + "\tgo tool -modfile=tools.mod ownerrbac --markers\n",
		"manifests:\n\tcontroller-gen rbac:roleName=m && $(LOCALBIN)/ownerrbac && cp a b\n",
		"roles:\n\t./generate.sh\n" + callWithMarkers + macroDefinition,
	} {
		if !Wired(newProject(t, map[string]string{"Makefile": text})) {
			t.Errorf("not seen as wired:\n%s", text)
		}
	}
}

// Users have these lines in their Makefiles, so they stay here as the first release wrote them.
func TestLinesOfTheFirstReleaseAreRecognised(t *testing.T) {
	const definition = `
OWNERRBAC ?= ownerrbac
define run-ownerrbac
@set -- $(OWNERRBAC) $(1); \
if command -v "$$1" >/dev/null 2>&1; then echo "$$*"; "$$@"; else \
echo "warning: $$1 was not found, so the roles keep their rules but gain none for new owners." >&2; \
echo "Run 'make install' in a checkout of ownerrbac, or unpack a release archive; then put it on PATH or set OWNERRBAC." >&2; \
fi
endef
`
	for _, rules := range []string{
		"manifests:\n" + generate + "\t$(call run-ownerrbac,--markers)\n",
		"OWNERRBAC = go run ./tool\nmanifests:\n" + generate + "\t$(call run-ownerrbac,--markers)\n",
		"deploy: ownerrbac kustomize\n\tapply\n.PHONY: ownerrbac\nownerrbac: ## Add.\n\t$(call run-ownerrbac)\n",
		"deploy: install.yaml\n\t$(call run-ownerrbac)\n\tkubectl apply -f $<\n",
	} {
		if !Wired(newProject(t, map[string]string{"Makefile": rules + definition, "watches.yaml": ""})) {
			t.Errorf("not seen as wired:\n%s", rules)
		}
	}
}

func TestAdviceFitsTheProject(t *testing.T) {
	const directive = "package api\n\n//go:generate controller-gen rbac:roleName=m\n"
	for lines, files := range map[string]map[string]string{
		"// In any Go file, for `go generate ./...` to run:\n//go:generate ownerrbac\n":      {"go.mod": ""},
		"// After api/doc.go:3:\n//go:generate ownerrbac --markers\n":                        {"api/doc.go": directive},
		"# In the script that ships the role, before it does:\nownerrbac\n":                  {"watches.yaml": ""},
		"# In the recipe that ships the role, before it does:\n" + call:                      {"Makefile": "deploy:\n"},
		"# After the command that starts at Makefile:3:\n>$(call run-ownerrbac,--markers)\n": {"Makefile": ".RECIPEPREFIX = >\nmanifests:\n>controller-gen rbac:roleName=m\n"},
	} {
		p := newProject(t, files)
		wiring, err := Plan(p, "")
		if unrecognised, ok := errors.AsType[*UnrecognisedError](err); !ok || len(wiring.Edits) > 0 || Wired(p) || !strings.HasPrefix(unrecognised.Lines, lines) {
			t.Errorf("got %d edits and %#v, want %q", len(wiring.Edits), err, lines)
		}
	}
}

func TestTheCallFollowsAScriptOrADirective(t *testing.T) {
	for _, marked := range []string{
		"gen:\n\t./hack/roles.sh\n" + called + "verify:\n\thack/verify.sh\n",
		"gen:\n\tbash $(CURDIR)/hack/verify.sh\n" + called + "\tcp a b\n",
		"gen:\n\tgo generate ./mocks\n\tgo generate -v ./...\n" + called + "\tgo generate ./docs/...\n",
	} {
		before, after := split(marked)
		files := map[string]string{"Makefile": before, "api/doc.go": "package api\n\n//go:generate controller-gen rbac:roleName=m\n"}
		if strings.Contains(before, ".sh") {
			files = map[string]string{"Makefile": before, "hack/roles.sh": "controller-gen rbac:roleName=m\n", "hack/verify.sh": "hack/roles.sh\ngit diff\n"}
		}
		expect(t, wired(t, newProject(t, files)), "Makefile", after+macroDefinition)
	}
}

func TestOfSeveralGeneratorsThoseThatWriteTheProjectsFilesAreFollowed(t *testing.T) {
	before, after := split("one:\n" + generate + called + "compare:\n\tcontroller-gen rbac:roleName=m output:dir=$(TMP)\n")
	expect(t, wired(t, newProject(t, map[string]string{"Makefile": before, "config/rbac/role.yaml": ""})), "Makefile", after+macroDefinition)
}

// makeWith wires a Go project's Makefile, runs make, and returns what it printed with the tool's runs among it.
func makeWith(t *testing.T, makefile string, arguments ...string) testtool.Result {
	t.Helper()
	p := wired(t, newProject(t, map[string]string{"Makefile": makefile, "go.mod": ""}))
	testtool.Must(t, os.WriteFile(filepath.Join(p.Root, "Makefile"), p.Overlay["Makefile"], 0o644))
	return testtool.Shell{Dir: p.Root, Env: []string{"MAKEFLAGS=", "MAKELEVEL="}}.Try(t, "make", append([]string{"-s", "OWNERRBAC=env echo tool"}, arguments...)...)
}

func TestMakeRunsTheToolInsideALineThatGoesOn(t *testing.T) {
	const generator = "env echo rbac:roleName=m 'paths=a;b'"
	for _, line := range []string{
		generator + " && env echo copy", "@" + generator + " && \\\n\tenv echo copy", "set -e; cd /; " + generator + "; env echo copy",
		generator + " | cat && env echo copy", "for x in 1; do " + generator + "; env echo copy; done",
	} {
		makefile := "manifests:\n\t" + line + "\n"
		if got, want := makeWith(t, makefile).Output(), "rbac:roleName=m paths=a;b\ntool --markers\ncopy\n"; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
		if got := makeWith(t, makefile, "OWNERRBAC=absent"); got.ExitCode != 0 || !strings.Contains(got.Stderr, "absent was not found") {
			t.Errorf("%s: without the tool: %+v", line, got)
		}
	}
	if got := makeWith(t, "manifests:\n\t"+generator+" && env echo copy\n", "OWNERRBAC=false"); got.ExitCode == 0 || strings.Contains(got.Stdout, "copy") {
		t.Errorf("make went on after the tool had failed: %+v", got)
	}
}

func TestAHandKeptRoleGetsATargetAndACheck(t *testing.T) {
	const checked = "tool check\n"
	for _, run := range []struct{ makefile, goal, want string }{
		{"build:\n\techo built\n", "ownerrbac", "env echo tool\ntool\n"},
		{"lint:\n\techo linted\nverify:\n\techo verified\n", "verify", checked + "verified\n"},
		{"lint: Makefile\n\techo $^\n", "lint", checked + "Makefile\n"},
		{"check::\n\techo first\n", "check", "first\n" + checked},
	} {
		if got := makeWith(t, run.makefile, run.goal).Output(); got != run.want {
			t.Errorf("%q: got %q, want %q", run.makefile, got, run.want)
		}
	}
}

func TestPinningAgainChangesOnlyTheVersion(t *testing.T) {
	p := wired(t, newProject(t, map[string]string{"Makefile": "manifests:\n" + generate}))
	pin := func(version string) string {
		wiring, err := Plan(p, version)
		testtool.Must(t, err)
		p = p.With(wiring.Edits...)
		return string(p.Overlay["Makefile"])
	}
	first := pin("v1.0.0")
	if !strings.HasSuffix(first, "\nmanifests: "+pinned+"\n") || pin("v1.0.0") != first || pin("v1.2.0") != strings.Replace(first, "v1.0.0", "v1.2.0", 1) || !Wired(p) {
		t.Errorf("first\n%s\nthen\n%s", first, p.Overlay["Makefile"])
	}
}

// TestMakeRunsTheToolBetweenGeneratorAndCopy lets make itself judge shuffled Makefiles.
func TestMakeRunsTheToolBetweenGeneratorAndCopy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		parts := []string{
			"manifests: role\n\t@echo last\n",
			"role:\nifndef ABSENT\n\t@$(GEN) \\\n\t  rbac:roleName=m\nendif\n\t@echo copy\n",
			"GEN ?= env echo\n", "# manifests: \\\n\tin a comment\n", "define X\nrole:\nendef\n", "verify:\n\t$(GEN) rbac:roleName=m\n", "\n",
		}
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		save := forms[[]string{"plain", "CRLF", "BOM"}[random.IntN(len(forms))]]
		p := wired(t, newProject(t, map[string]string{"Makefile": save(strings.Join(parts, ""))}))
		if err := os.WriteFile(filepath.Join(p.Root, "Makefile"), p.Overlay["Makefile"], 0o644); err != nil {
			t.Fatal(err)
		}
		shell := testtool.Shell{Dir: p.Root, Env: []string{"MAKEFLAGS=", "MAKELEVEL="}}

		got := shell.Run(t, "make", "manifests", "OWNERRBAC=echo tool")
		if want := "rbac:roleName=m\necho tool --markers\ntool --markers\ncopy\nlast\n"; got.Output() != want {
			t.Fatalf("make printed %q, want %q, for\n%s", got.Output(), want, p.Overlay["Makefile"])
		}
		if failed := shell.Try(t, "make", "manifests", "OWNERRBAC=false"); failed.ExitCode == 0 || strings.Contains(failed.Stdout, "copy") {
			t.Fatalf("make went on after the tool had failed: %s", failed.Output())
		}
	}
}

// FuzzPlan holds that Plan either refuses, or leaves a Makefile that runs the tool and has lost no byte.
func FuzzPlan(f *testing.F) {
	for _, makefiles := range []map[string]string{goMakefiles, helmMakefiles} {
		for _, marked := range makefiles {
			before, _ := split(marked)
			f.Add(before)
		}
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		p := project.New(root, map[string][]byte{"Makefile": []byte(text), "watches.yaml": nil})
		wiring, err := Plan(p, "")
		if _, refused := errors.AsType[*UnrecognisedError](err); refused && len(wiring.Edits) == 0 {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		p = p.With(wiring.Edits...)
		after := string(p.Overlay["Makefile"])
		if !strings.Contains(strings.ToLower(after), program) || !Wired(p) {
			t.Errorf("not wired: %q", after)
		}
		for _, next := range []byte(after) {
			text = strings.TrimPrefix(text, string([]byte{next}))
		}
		if text != "" {
			t.Errorf("lost %q", text)
		}
	})
}
