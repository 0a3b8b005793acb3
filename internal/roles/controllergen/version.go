package controllergen

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const versionPattern = `v?(\d+\.\d+\.\d+)`

// pinnedVersion asks first what installs controller-gen, then what it last wrote.
func pinnedVersion(p *project.Project, scripts []script.File) string {
	isModule := func(name string) bool { return path.Ext(name) == ".mod" }
	isCRD := func(name string) bool { return path.Ext(name) == ".yaml" && strings.Contains(name, "crd") }
	if version := cmp.Or(installedVersion(scripts), newestIn(p, isModule, "sigs.k8s.io/controller-tools ")); version != "" {
		return version
	}
	return newestIn(p, isCRD, "controller-gen.kubebuilder.io/version: ")
}

// installedVersion looks for a variable that names the version, then for a command that installs it.
func installedVersion(scripts []script.File) string {
	const variable = `controller_(?:gen|tools)_ver(?:sion)?\s*[?:]*[=:]\s*"?(?:\$\{\w+:-)?`
	pin := regexp.MustCompile(`(?im)^[^#\n]*?(?:controller-gen[@,]|` + variable + `)` + versionPattern)
	for _, file := range scripts {
		texts := strings.Split(file.Text, "\n")
		if strings.Contains(file.Text, "controller-gen@") {
			for _, c := range slices.Concat(file.Lines()...) {
				texts = append(texts, c.Words...)
			}
		}
		texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(strings.ToLower(text), "controller") })
		if match := pin.FindStringSubmatch(strings.Join(texts, "\n")); match != nil {
			return "v" + match[1]
		}
	}
	return ""
}

// newestIn returns the highest version that follows a label in the chosen files.
func newestIn(p *project.Project, chosen func(string) bool, label string) (newest string) {
	pattern := regexp.MustCompile(regexp.QuoteMeta(label) + versionPattern)
	for _, data := range p.Contents(chosen) {
		if match := pattern.FindSubmatch(data); match != nil && semver.Compare("v"+string(match[1]), cmp.Or(newest, "v0.0.0")) > 0 {
			newest = "v" + string(match[1])
		}
	}
	return newest
}
