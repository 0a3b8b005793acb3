// Package plugin is the kubebuilder plugin ownerrbac/v1. Bundle [Plugin] in a
// CLI built on kubebuilder, or answer a stock kubebuilder with [Serve].
//
// On init and edit it wires the Makefile. On create api it adds the missing
// rules and their markers. Name it after the plugins that scaffold.
package plugin

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/afero"
	kbconfig "sigs.k8s.io/kubebuilder/v4/pkg/config"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	kbplugin "sigs.k8s.io/kubebuilder/v4/pkg/plugin"

	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Plugin is the plugin to pass to cli.WithPlugins or plugin.WithPlugins.
type Plugin struct{}

var (
	_ kbplugin.Init        = Plugin{}
	_ kbplugin.CreateAPI   = Plugin{}
	_ kbplugin.Edit        = Plugin{}
	_ kbplugin.Describable = Plugin{}
)

// Name is that of the external plugin too, so one PROJECT file serves both.
func (Plugin) Name() string { return "ownerrbac" }

// Version returns v1.
func (Plugin) Version() kbplugin.Version { return kbplugin.Version{Number: 1} }

// SupportedProjectVersions returns version 3, the only one with plugins.
func (Plugin) SupportedProjectVersions() []kbconfig.Version { return []kbconfig.Version{{Number: 3}} }

// Description is the plugin's line in the host's help.
func (Plugin) Description() string { return "Adds the RBAC rules that owner references need" }

// GetInitSubcommand returns the subcommand that wires a new project's Makefile.
func (Plugin) GetInitSubcommand() kbplugin.InitSubcommand { return &subcommand{step: initStep} }

// GetCreateAPISubcommand returns the subcommand that brings the roles up to date.
func (Plugin) GetCreateAPISubcommand() kbplugin.CreateAPISubcommand {
	return &apiSubcommand{subcommand{step: createAPIStep}}
}

// GetEditSubcommand returns the subcommand that wires an existing project's Makefile.
func (Plugin) GetEditSubcommand() kbplugin.EditSubcommand { return &subcommand{step: editStep} }

// subcommand runs a step inside the host's process.
type subcommand struct {
	step   step
	config kbconfig.Config
}

func (s *subcommand) UpdateMetadata(_ kbplugin.CLIMetadata, help *kbplugin.SubcommandMetadata) {
	help.Description += "\n" + s.step.description
}

func (s *subcommand) InjectConfig(config kbconfig.Config) error {
	s.config = config
	return nil
}

func (s *subcommand) Scaffold(files machinery.Filesystem) error {
	return s.step.warnIfUnrecoverable(s.scaffold(files.FS), os.Stderr)
}

func (s *subcommand) scaffold(files afero.Fs) error {
	held, err := newUniverse()
	if err != nil {
		return err
	}
	deliver := write.ApplyIf
	if _, onDisk := files.(*afero.OsFs); !onDisk {
		if err := held.addAll(files); err != nil {
			return err
		}
		deliver = func(p *project.Project, edits []model.Edit, printReport func() error) error {
			if err := write.Check(p, edits); err != nil {
				return err
			}
			if err := printReport(); err != nil {
				return err
			}
			return writeTo(files, edits)
		}
	}
	if s.config != nil {
		if held.config, err = s.config.MarshalYAML(); err != nil {
			return err
		}
	}
	return s.step.run(context.Background(), held.project(), deliver, os.Stderr)
}

// apiSubcommand is a type apart, because the host demands --kind of any subcommand that takes a resource.
type apiSubcommand struct{ subcommand }

// InjectResource has nothing to keep: the scan finds every owner, not only the new kind.
func (*apiSubcommand) InjectResource(*resource.Resource) error { return nil }

func (u *universe) addAll(files afero.Fs) error {
	return afero.Walk(files, ".", func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() && name != "." && !matters(filepath.ToSlash(name)+"/file") {
			return fs.SkipDir
		}
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxHeldSize || !matters(filepath.ToSlash(name)) {
			return err
		}
		content, err := afero.ReadFile(files, name)
		u.add(filepath.ToSlash(name), content)
		return err
	})
}

func writeTo(files afero.Fs, edits []model.Edit) error {
	for _, edit := range edits {
		name := filepath.FromSlash(edit.Path)
		if err := files.MkdirAll(filepath.Dir(name), machinery.DefaultDirectoryPermission); err != nil {
			return err
		}
		if err := afero.WriteFile(files, name, edit.After, machinery.DefaultFilePermission); err != nil {
			return err
		}
	}
	return nil
}
