package chart

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/engine"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// MaxRenderTime ends a template that loops for ever.
const MaxRenderTime = time.Minute

// What templates see as .Release.Name and .Release.Namespace, unless the options say otherwise.
const (
	DefaultRelease   = "release-name"
	DefaultNamespace = "release-namespace"
)

// Values is a tree of chart values, as YAML gives it.
type Values = map[string]any

// Options say how to render. The zero value renders the defaults.
type Options struct {
	// Values are laid over the chart's own; a later one wins.
	Values             []Values
	Release, Namespace string
	// APIVersions are what the cluster serves. Helm's own default holds every version there ever was.
	APIVersions []string
	// KubeMinor is the minor version of Kubernetes. The default is the newest.
	KubeMinor int
	// Lenient renders all that can be: `required` and `fail` stop nothing, and
	// a template that fails all the same, as one does that includes a missing
	// dependency's helper, is listed in [Rendering.Failures].
	Lenient bool
	// TopOnly leaves out the manifests of subcharts. What they define can still be included.
	TopOnly bool
}

// File is the output of one template, or a file of crds/.
type File struct {
	// Path is the source, relative to the project's root. Inside an archive it
	// goes on after the archive's name. Two aliases of a subchart share paths.
	Path string
	Text string
	// Subchart is set for a file of a dependency.
	Subchart bool
}

// Rendering is what a chart yields for one set of values.
type Rendering struct {
	// Files are sorted by path. NOTES.txt and blank output are left out.
	Files []File
	// CRDs are the files of crds/, which Helm installs as they are.
	CRDs []File
	// Failures are the templates left out of a lenient rendering.
	Failures []*model.InputError
	// Lookups are the calls of lookup that Helm made.
	Lookups []LookupCall
}

// LookupCall holds the arguments of a call of lookup. An empty Name lists the objects, and an empty Namespace means all.
type LookupCall struct{ APIVersion, Kind, Namespace, Name string }

// Render runs Helm's engine. As in `helm template`, `lookup` finds nothing and
// `getHostByName` asks no one. Its errors are [model.InputError]s.
func (c *Chart) Render(options Options) (Rendering, error) {
	defer silenceHelm()()
	r, err := c.prepare(clone(c.loaded), options)
	if err != nil {
		return Rendering{}, err
	}
	if options.TopOnly {
		r.blankSubcharts()
	}
	var failures []*model.InputError
	var lookups []LookupCall
	helm := engine.Engine{LintMode: options.Lenient, CustomTemplateFuncs: template.FuncMap{
		"lookup": func(apiVersion, kind, namespace, name string) Values {
			lookups = append(lookups, LookupCall{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
			return Values{}
		},
	}}
	for {
		output, err := r.run(helm)
		if err == nil {
			return Rendering{Files: r.files(output), CRDs: r.crds(), Failures: failures, Lookups: lookups}, nil
		}
		templateName, failure := r.templateError(err)
		if !options.Lenient || !r.leaveOut(templateName, err) {
			return Rendering{}, failure
		}
		failures = append(failures, failure)
	}
}

func (r *release) run(helm engine.Engine) (map[string]string, error) {
	// The engine cannot be cancelled, so it can only be left behind.
	var output map[string]string
	done := make(chan error, 1)
	go func() {
		var err error
		output, err = helm.RenderWithContext(context.Background(), r.chart, r.values)
		done <- err
	}()
	select {
	case err := <-done:
		return output, err
	case <-time.After(MaxRenderTime):
		return nil, fmt.Errorf("rendering took longer than the limit of %s", MaxRenderTime)
	}
}

func (r *release) files(output map[string]string) []File {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(output)) {
		if isManifest(name) && strings.TrimSpace(output[name]) != "" {
			files = append(files, r.file(name, SeparateDocuments(output[name])))
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// SeparateDocuments moves text that directly follows a document separator to the next line. Helm splits a template's
// output at such a separator, which a trim marker produces, although YAML does not.
func SeparateDocuments(output string) string {
	const separator = "\n---"
	documents := strings.Split("\n"+output, separator)
	for i, document := range documents {
		if i > 0 && document != "" && !strings.ContainsAny(document[:1], " \t\r\n") {
			documents[i] = "\n" + document
		}
	}
	return strings.Join(documents, separator)[1:]
}

func (r *release) crds() []File {
	var files []File
	for _, crd := range r.chart.CRDObjects() {
		files = append(files, r.file(crd.Filename, string(crd.File.Data)))
	}
	return files
}

func (r *release) file(name, text string) File {
	name = strings.ReplaceAll(name, `\`, "/")
	return File{Path: r.paths[name], Text: text, Subchart: strings.HasPrefix(name, r.chart.Name()+"/charts/")}
}

func isManifest(templateName string) bool {
	return !isPartial(templateName) && !strings.HasSuffix(templateName, "NOTES.txt")
}
