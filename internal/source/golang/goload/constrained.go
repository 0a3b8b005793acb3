package goload

import (
	"fmt"
	"go/build"
	"go/build/constraint"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// reportConstrained names the files of searched packages that another tag, system or architecture would bring in.
// Of a dependency it names only the first that handles a reference itself.
func (u *Universe) reportConstrained(allLeads func() leads) {
	for _, pkg := range u.Searched {
		for _, abs := range pkg.ignoredFiles {
			if !isSource(filepath.Base(abs)) {
				continue
			}
			file := u.openUnread(abs)
			limit, ok := file.buildLimit(filepath.Base(abs))
			if !ok || u.isReportedAsNewer(file.Name) {
				continue
			}
			severity, what := model.Warning, ""
			if file.firstReference() != nil || file.err != nil {
				what = "works with owner references"
			} else if pkg.Local && limit.onLinux {
				severity, what = u.bearing(file, pkg, allLeads())
			}
			if what == "" {
				continue
			}
			at := model.Position{File: file.Name, Line: limit.line}
			if !pkg.Local {
				at.File, at.External = pkg.Path+"/"+filepath.Base(abs), true
			}
			finding := codes.UnreadFile.At(at, fmt.Sprintf("this file %s, but was not read: it is built only for %s", what, limit.text), buildAdvice)
			finding.Severity = severity
			if u.Findings = append(u.Findings, finding); !pkg.Local {
				break
			}
		}
	}
}

// bearing says how a file that handles no reference itself could still change an owner. It is empty if it cannot.
func (u *Universe) bearing(file unreadFile, pkg *Package, all leads) (model.Severity, string) {
	if _, name := file.firstCall(pkg, all); name != "" {
		return model.Warning, "uses " + name + ", which leads to an owner reference"
	}
	hasObjects := file.importsAny(func(path string) bool {
		imported := u.packages[path]
		return isKubernetesPath(path) || imported != nil && reachesKubernetes(imported, map[*Package]bool{})
	})
	for _, decl := range file.Decls {
		for _, name := range decl.Names {
			if slices.ContainsFunc(u.mentioned[name], func(user *Decl) bool {
				itself, isLead := all[user]
				return isLead && (itself || hasObjects) && (user.MayUse(pkg, name) || decl.Receiver != "" && hasObjects)
			}) {
				return model.Warning, "declares " + name + ", which is used on the way to an owner reference"
			}
		}
	}
	if hasObjects && len(all) > 0 && len(file.Decls) > 0 {
		return model.Note, "works with Kubernetes objects"
	}
	for _, path := range file.importPaths() {
		host, _, _ := strings.Cut(path, "/")
		if u.packages[path] == nil && strings.Contains(host, ".") && !isKubernetesPath(path) && reachesKubernetes(pkg, map[*Package]bool{}) {
			return model.Note, "brings in " + path
		}
	}
	return model.Note, ""
}

// buildLimit is what keeps a file out of the build.
type buildLimit struct {
	text string
	line int
	// onLinux is set if some build for Linux takes the file.
	onLinux bool
}

const buildAdvice = "If the operator is built so, pass its tags with --tags, or set GOARCH or CGO_ENABLED as its build does."

// otherSystems are the values of GOOS on which no cluster runs an operator.
var otherSystems = strings.Fields("aix android darwin dragonfly freebsd illumos ios js netbsd openbsd plan9 solaris wasip1 windows zos")

// buildLimit returns false for a file that no build of its package takes, such as a generator.
func (f unreadFile) buildLimit(name string) (buildLimit, bool) {
	limit := buildLimit{text: "cgo", line: 1, onLinux: true}
	neverSet := []string{"ignore"}
	if len(f.Decls) == 0 {
		// The go command's convention for imports that only keep a tool in go.mod.
		neverSet = append(neverSet, "tools")
	}
	if comment := constraintOf(f.head); comment != nil {
		expr, err := constraint.Parse(comment.Text)
		if err != nil || !canHold(expr, true, func(tag string) (value, fixed bool) { return false, slices.Contains(neverSet, tag) }) {
			return limit, false
		}
		limit.text = fmt.Sprintf("%q", expr)
		limit.line += strings.Count(f.Text[:comment.Pos()-f.head.FileStart], "\n")
		limit.onLinux = canHold(expr, true, func(tag string) (value, fixed bool) {
			value = tag == "linux" || tag == "unix" || slices.Contains(build.Default.ReleaseTags, tag)
			return value, value || slices.Contains(otherSystems, tag)
		})
	}
	byName := build.Context{GOOS: "linux", GOARCH: build.Default.GOARCH}
	byName.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }
	if matched, _ := byName.MatchFile("", name); !matched {
		parts := strings.Split(strings.TrimSuffix(name, ".go"), "_")[1:]
		limit.text = parts[len(parts)-1]
		limit.onLinux = limit.onLinux && !slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(otherSystems, part) })
	}
	return limit, true
}

// canHold reports whether an expression can have a value, where each tag that is not fixed is free to be either.
func canHold(expr constraint.Expr, want bool, known func(tag string) (value, fixed bool)) bool {
	var x, y constraint.Expr
	needsBoth := want
	switch expr := expr.(type) {
	case *constraint.TagExpr:
		value, fixed := known(expr.Tag)
		return !fixed || value == want
	case *constraint.NotExpr:
		return canHold(expr.X, !want, known)
	case *constraint.AndExpr:
		x, y = expr.X, expr.Y
	case *constraint.OrExpr:
		x, y, needsBoth = expr.X, expr.Y, !want
	}
	if needsBoth {
		return canHold(x, want, known) && canHold(y, want, known)
	}
	return canHold(x, want, known) || canHold(y, want, known)
}
