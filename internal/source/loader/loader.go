// Package loader reads what every command starts from: the configuration, the kinds and the Go packages.
package loader

import (
	"context"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Inputs are a project with its configuration. LoadCatalog and LoadGo may run side by side.
type Inputs struct {
	Project *project.Project
	Config  config.Config
	Catalog *kinds.Catalog
}

// Open lists the project's files, which refuses a tree that is too large, and reads its configuration.
func Open(p *project.Project) (Inputs, error) {
	if _, err := p.Files(); err != nil {
		return Inputs{}, err
	}
	settings, err := config.Load(p)
	return Inputs{Project: p, Config: settings}, err
}

// LoadCatalog fills in Catalog, the configured kinds included.
func (in *Inputs) LoadCatalog() (err error) {
	if in.Catalog, err = kinds.Load(in.Project); err != nil {
		return err
	}
	for _, kind := range in.Config.Declared() {
		in.Catalog.Configure(kind)
	}
	return nil
}

// LoadGo loads the packages, with the configured build tags too. It returns nil for a project with no Go.
func (in *Inputs) LoadGo(ctx context.Context, options goload.Options) (*goload.Universe, error) {
	options.Tags = slices.Concat(in.Config.Tags, options.Tags)
	return goload.Load(ctx, in.Project, options)
}
