package install

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// renderVariants returns the renderings that differ in access, and the roles that none of them holds.
// It fails if the defaults do not render.
func (c *chartSource) renderVariants(p *project.Project, withRefinements bool) ([]*Install, []Unread, error) {
	loaded, err := c.load(p)
	if err != nil {
		return nil, nil, err
	}
	// A chart that insists on a value refuses every setting alike.
	defaults, err := c.renderChecked(p, explore.Setting{})
	if err != nil {
		return nil, nil, err
	}
	vs := variants{all: []*variant{defaults}, tried: map[string]*variant{"": defaults}, failures: map[string]*model.InputError{}}
	vs.render = func(setting explore.Setting) (*variant, error) { return c.renderChecked(p, setting) }
	if defaults.refused {
		defaults.refused = false
		vs.render = func(setting explore.Setting) (*variant, error) { return c.render(p, setting, true) }
	}
	parts, err := loaded.Parts(optionsFor(explore.Setting{}))
	if err != nil {
		return nil, nil, err
	}
	access := explore.Settings(parts, withRefinements)
	vs.search(access)
	var installs []*Install
	for _, v := range vs.distinct() {
		installs = append(installs, &Install{Name: c.dir, Values: v.setting.String(), Objects: v.Objects, Render: c.renderer(v)})
	}
	return installs, slices.Concat(c.neverRendered(parts[0], &vs), c.neverIncluded(&vs), c.cutShort(&vs, access.Failures)), nil
}

func (c *chartSource) renderer(v *variant) func(*project.Project) (Objects, error) {
	return func(edited *project.Project) (Objects, error) {
		for file := range edited.Overlay {
			if !project.Inside(file, c.dir) {
				continue
			}
			now, err := c.render(edited, v.setting, true)
			if err != nil {
				return Objects{}, err
			}
			return now.Objects, nil
		}
		return v.Objects, nil
	}
}

const notRendered = "no values were found with which the chart renders it"

// neverIncluded lists the roles in the chart's data files of which no variant holds a rule.
func (c *chartSource) neverIncluded(vs *variants) (unread []Unread) {
	rendered := sync.OnceValue(func() map[string]bool {
		keys := map[string]bool{}
		for _, v := range vs.all {
			for _, role := range v.Roles {
				for _, rule := range role.Rules {
					keys[rbacrule.Key(rule)] = true
				}
			}
		}
		return keys
	})
	isRendered := func(rule rbacv1.PolicyRule) bool { return rendered()[rbacrule.Key(rule)] }
	for _, file := range c.access {
		if slices.Contains(c.templates, file) || project.AnySide.Holds(file) || path.Base(file) == "values.yaml" {
			continue
		}
		objects, _ := ParseManifest(file, c.texts[file]) // A template that reads a bad file fails.
		for _, role := range objects.Roles {
			if len(role.Rules) > 0 && !slices.ContainsFunc(role.Rules, isRendered) {
				unread = append(unread, Unread{Position: role.Position, Cause: notRendered, Text: c.texts[file]})
			}
		}
	}
	return unread
}

// neverRendered lists the roles that the templates declare and no variant holds.
func (c *chartSource) neverRendered(top chart.Part, vs *variants) (unread []Unread) {
	if !slices.ContainsFunc(top.Templates, func(template chart.Template) bool { return template.Manifest }) {
		// A library's roles are rendered by the charts that use it.
		return nil
	}
	rendered := map[model.Position]bool{}
	for _, v := range vs.all {
		for _, role := range v.Roles {
			rendered[role.declared] = true
		}
	}
	for _, template := range top.Templates {
		if !slices.Contains(c.access, template.Path) || path.Ext(template.Path) == ".txt" {
			continue
		}
		for _, role := range declaredRoles(template.Path, c.texts[template.Path]) {
			cause := notRendered
			if failure := vs.failures[template.Path]; failure != nil {
				cause = "the template fails " + failure.Cause.Error()
			}
			if !rendered[role.position] {
				unread = append(unread, Unread{Position: role.position, Cause: cause, Text: role.text})
			}
		}
	}
	return unread
}

// cutShort lists the templates of roles whose variants were not all reached.
func (c *chartSource) cutShort(vs *variants, failures []*model.InputError) (unread []Unread) {
	if vs.cutShort {
		cause := fmt.Errorf("the chart has more ways to render its roles than the limit of %d", maxRenderings)
		failures = append(failures, &model.InputError{Position: model.Position{File: c.access[0]}, Cause: cause})
	}
	for _, failure := range failures {
		if slices.Contains(c.access, failure.Position.File) {
			unread = append(unread, Unread{Position: failure.Position, Cause: failure.Cause.Error(), InPart: true})
		}
	}
	return unread
}

func (c *chartSource) load(p *project.Project) (*chart.Chart, error) {
	if p == c.loadedIn {
		return c.loaded, nil
	}
	edits := slices.Clone(c.standIns)
	for _, file := range c.templates {
		if data, err := p.ReadFile(file); err == nil {
			edits = append(edits, model.Edit{Path: file, After: withPlaces(file, data)})
		}
	}
	loaded, err := chart.Load(p.With(edits...), c.dir)
	if err == nil {
		c.loaded, c.loadedIn = loaded, p
	}
	return loaded, err
}

func optionsFor(setting explore.Setting) chart.Options {
	apis := slices.DeleteFunc(slices.Clone(served.Latest.APIVersions()), func(api string) bool {
		serves, assumed := setting.Serves[api]
		return assumed && !serves
	})
	for api, serves := range setting.Serves {
		if serves {
			apis = append(apis, api)
		}
	}
	return chart.Options{Values: []chart.Values{setting.Values}, APIVersions: apis, TopOnly: true}
}

// renderChecked also finds out whether Helm would install the chart with a setting.
func (c *chartSource) renderChecked(p *project.Project, setting explore.Setting) (*variant, error) {
	v, err := c.render(p, setting, false)
	if err != nil {
		if v, err = c.render(p, setting, true); err == nil {
			v.refused = true
		}
	}
	return v, err
}

// render, if lenient, fails only for a template that holds roles or bindings.
func (c *chartSource) render(p *project.Project, setting explore.Setting, lenient bool) (*variant, error) {
	loaded, err := c.load(p)
	if err != nil {
		return nil, err
	}
	options := optionsFor(setting)
	options.Lenient = lenient
	rendering, err := loaded.Render(options)
	if err != nil {
		return nil, err
	}
	for _, failure := range rendering.Failures {
		name := failure.Position.File
		if slices.Contains(c.access, name) || path.Ext(name) == ".tpl" && len(rendering.Files) == 0 {
			return nil, failure
		}
	}
	v := &variant{setting: setting}
	for _, file := range rendering.Files {
		if file.Subchart {
			continue
		}
		found, err := c.read(file)
		if err != nil && slices.Contains(c.access, file.Path) {
			return nil, err
		}
		v.Add(found)
	}
	v.tellNamespacesApart()
	return v, nil
}

// tellNamespacesApart puts what has no namespace in the release's, if a Role is granted in one that the user chose.
// Otherwise an empty namespace stays open, as the chart may be meant for the one that other objects spell out.
func (o Objects) tellNamespacesApart() {
	if !slices.ContainsFunc(o.Bindings, func(b *Binding) bool { return !b.ClusterWide && b.Namespace == explore.Sample }) {
		return
	}
	for _, role := range o.Roles {
		if role.Kind == KindRole {
			role.Namespace = cmp.Or(role.Namespace, chart.DefaultNamespace)
		}
	}
	for _, binding := range o.Bindings {
		if !binding.ClusterWide {
			binding.Namespace = cmp.Or(binding.Namespace, chart.DefaultNamespace)
		}
	}
}

// read parses each text once: most templates print the same under most settings.
func (c *chartSource) read(file chart.File) (Objects, error) {
	objects, known := c.parsed[file]
	if !known {
		var err error
		if objects, err = readRendered(file); err != nil {
			return Objects{}, err
		}
		c.parsed[file] = objects
	}
	// Each rendering has objects of its own, as they are told apart by their addresses.
	return Objects{copies(objects.Roles), copies(objects.Bindings), copies(objects.Workloads)}, nil
}

func copies[T any](originals []*T) []*T {
	copied := make([]*T, len(originals))
	for i, original := range originals {
		copied[i] = new(*original)
	}
	return copied
}

func asInputError(err error, file string) *model.InputError {
	failure, _ := errors.AsType[*model.InputError](err)
	return cmp.Or(failure, &model.InputError{Position: model.Position{File: file}, Cause: err})
}
