package install

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Reader finds the roles of one format.
type Reader interface {
	// Read adds what it finds to the search. The files that it takes are hidden from the readers after it.
	Read(*Search)
}

// Options steer the search.
type Options struct {
	// AllPermissions also renders a chart with the values that only change a container's settings, or only remove rules.
	AllPermissions bool
	// Readers run in this order.
	Readers []Reader
	// Excluded reports whether the user hid a file.
	Excluded func(file string) bool
	// Named are files and folders that are read wherever they lie.
	Named []string
	// Built reports whether the project's own commands render a kustomization.
	Built func(dir string) bool
	// GeneratesBundle reports whether they run `operator-sdk generate bundle`.
	GeneratesBundle func() bool
}

// Found is the result of a search.
type Found struct {
	Installs []*Install
	// Broken are the files that seem to hold a role and cannot be read.
	Broken []Broken
	// Unread are the other places that may hold a role and were not read.
	Unread []Unread
	// Fallbacks are costly searches, which are made only for a program that has no other role.
	Fallbacks []func() []*Install
}

// Broken is a file that cannot be read.
type Broken struct {
	Err  *model.InputError
	Text []byte
	// Chart is set for a whole chart, which may be sound and only lack a dependency.
	Chart bool
}

// HasWorkload reports whether the file seems to hold a workload too.
func (b Broken) HasWorkload() bool { return bytes.Contains(b.Text, []byte("containers")) }

// Search holds what is known while installs are put together.
type Search struct {
	Found

	Project *project.Project
	options Options
	// format is the reader that is running.
	format Reader
	// untaken are the files that no reader has taken, and named those that are read wherever they lie.
	untaken, named []string
	// files hold the objects that are not yet part of an install.
	files []*manifest
}

// manifest is a file with objects.
type manifest struct {
	Objects

	name string
	// rendered is set once a kustomization has been built from the file.
	rendered bool
}

// Find lists every install of a project that holds a role or a binding.
func Find(p *project.Project, options Options) (Found, error) {
	s := &Search{Project: p, options: options}
	all, err := p.Files()
	if err != nil {
		return Found{}, err
	}
	if s.named, err = s.namedFiles(); err != nil {
		return Found{}, err
	}
	s.untaken = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.WithoutAnsibleContent(all), s.named))))
	for _, s.format = range options.Readers {
		s.format.Read(s)
	}
	s.joinLooseFiles()
	s.noteOtherLanguages(all)
	// Names that depend on values are the least certain, so those installs come last.
	slices.SortStableFunc(s.Installs, func(a, b *Install) int { return min(1, len(a.Variants)) - min(1, len(b.Variants)) })
	unjoinedBindings := s.listUnjoinedBindings()
	for _, found := range s.Installs {
		found.neighbours, found.unjoinedBindings = s.Installs, unjoinedBindings
	}
	return s.Found, nil
}

// Files lists the files that fit, are shipped or named, and have not been taken.
func (s *Search) Files(fits func(file string) bool) []string {
	return slices.DeleteFunc(slices.Clone(s.untaken), func(file string) bool {
		return !fits(file) || !s.isShipped(file) && !slices.Contains(s.named, file)
	})
}

// Add adds an install that the running reader has rendered.
func (s *Search) Add(found *Install) {
	found.setFormat(s.format)
	s.Installs = append(s.Installs, found)
}

// ReadFiles takes the files that fit. They are joined into installs by their references and folders.
func (s *Search) ReadFiles(fits func(file string) bool, parse func(file string, data []byte) (Objects, error)) {
	for _, file := range s.Files(fits) {
		data, err := s.Project.ReadFile(file)
		if err != nil {
			s.noteFailure(file, err)
			continue
		}
		objects, err := parse(file, data)
		if failure, ok := errors.AsType[*model.InputError](err); ok {
			s.Broken = append(s.Broken, Broken{Err: failure, Text: data})
		}
		if !objects.isEmpty() {
			objects.setFormat(s.format)
			s.files = append(s.files, &manifest{Objects: objects, name: file})
		}
	}
	s.untaken = slices.DeleteFunc(s.untaken, fits)
	slices.SortFunc(s.files, func(a, b *manifest) int { return cmp.Compare(a.name, b.name) })
}

func (o Objects) setFormat(format Reader) {
	for _, role := range o.Roles {
		role.Format = format
	}
	for _, binding := range o.Bindings {
		binding.Format = format
	}
}

// namedFiles lists the files that the user named, with the charts around them.
func (s *Search) namedFiles() ([]string, error) {
	var files []string
	for _, name := range s.options.Named {
		name = cmp.Or(chartAround(s.Project, name), name)
		inside, err := project.New(s.Project.Abs(name), nil).Files()
		if _, isFile := s.Project.Overlay[name]; isFile || err != nil {
			// It is no folder.
			if _, err := s.Project.ReadFile(name); err != nil {
				return nil, err
			}
			files = append(files, name)
		}
		for _, file := range inside {
			files = append(files, path.Join(name, file))
		}
	}
	return files, nil
}

var (
	versioned = regexp.MustCompile(`(?i)(^|[-_.])v?\d+\.\d+|^v\d+[-_]\d+`)
	// platformVersion matches a version of the cluster, for which an install can be current.
	platformVersion = regexp.MustCompile(`(?i)(^|[-_.])(k8s|kube|kubernetes|openshift|ocp|okd|eks|gke|aks)[-_.]?v?[134]\.\d+`)
)

// isShipped is false for a past release, for what belongs to tests or to a third party, and for what the user hid.
func (s *Search) isShipped(file string) bool {
	isVersion := func(name string) bool {
		return strings.ContainsAny(name, "0123456789") && versioned.MatchString(platformVersion.ReplaceAllString(name, ""))
	}
	return !(project.Tests | project.ThirdParty).Holds(file) && !slices.ContainsFunc(strings.Split(file, "/"), isVersion) &&
		!s.options.Excluded(file)
}
