// Package rolematch finds every copy of the role that each of a project's programs
// runs under, and the gaps between what those copies grant and what is needed.
package rolematch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// scaffoldRoles are where kubebuilder and the first operator-sdk put the operator's role.
var scaffoldRoles = []string{"config/rbac/role.yaml", "deploy/role.yaml"}

// Roles holds the installs of a project.
type Roles struct {
	Project *project.Project
	// Generator is the project's use of controller-gen, or nil.
	Generator *controllergen.Project

	commands *script.Commands
	found    install.Found
	origins  map[string]script.Origin
	// named are the roles that the user chose.
	named []config.Role
	// workloads are those that the configuration states.
	workloads []config.Workload
	// standard are the role files that the project's layout vouches for.
	standard []string
	accounts []*install.Account
}

// Discover reads and renders the project's manifests. Explicit roles replace those
// of the configuration; each is a path from the root, which "#NAME" may follow.
func Discover(p *project.Project, cfg config.Config, explicit []string, readers []install.Reader) (*Roles, error) {
	commands := script.Read(p)
	r := &Roles{Project: p, commands: commands, Generator: controllergen.Find(p), named: cfg.Roles, workloads: cfg.Workloads}
	r.origins = map[string]script.Origin{}
	if len(explicit) > 0 {
		r.named = nil
	}
	for _, argument := range explicit {
		file, name, _ := strings.Cut(argument, "#")
		r.named = append(r.named, config.Role{Path: path.Clean(file), Name: name})
	}
	r.standard = slices.DeleteFunc(
		slices.Concat(scaffoldRoles, r.GeneratedFiles()),
		func(file string) bool { return !p.Exists(file) || cfg.Excludes(file) },
	)
	options := install.Options{Readers: readers, Excluded: cfg.Excludes, Built: commands.Builds, GeneratesBundle: commands.GeneratesBundle}
	options.AllPermissions = cfg.All
	if len(r.named) == 0 {
		options.Named = slices.Clone(r.standard)
	}
	for _, role := range r.named {
		if !fs.ValidPath(role.Path) {
			return nil, badRole(role, errors.New("the role is outside the project"))
		}
		if at := slices.IndexFunc(role.Programs, func(dir string) bool { return !p.Exists(dir) }); at >= 0 {
			return nil, &model.InputError{Position: role.Position, Cause: fmt.Errorf("the program %s does not exist", role.Programs[at])}
		}
		options.Named = append(options.Named, role.Path)
	}
	var err error
	if r.found, err = install.Find(p, options); err != nil {
		return nil, err
	}
	generated := among(r.GeneratedFiles())
	for _, found := range r.found.Installs {
		for _, role := range found.Roles {
			role.Generated = generated(role.Position.File)
		}
		r.accounts = append(r.accounts, found.Accounts()...)
	}
	return r, cmp.Or(r.checkNamedFiles(), r.checkWorkloads())
}

// checkWorkloads refuses a configured workload whose account or program does not exist.
func (r *Roles) checkWorkloads() error {
	for _, configured := range r.workloads {
		switch {
		case configured.Program != "" && !r.Project.Exists(configured.Program):
			return &model.InputError{Position: configured.Position, Cause: fmt.Errorf("the program %s does not exist", configured.Program)}
		case len(listConfiguredAccounts(r.accounts, configured)) == 0:
			cause := fmt.Errorf("no manifest binds a role to the account %q", configured.Account)
			return &model.InputError{Position: configured.Position, Cause: cause}
		}
	}
	return nil
}

// GeneratedFiles lists the files that controller-gen writes.
func (r *Roles) GeneratedFiles() []string {
	if r.Generator == nil {
		return nil
	}
	var files []string
	for _, run := range r.Generator.Runs() {
		if run.Output != "" {
			files = append(files, run.Output)
		}
	}
	if len(files) == 0 {
		return scaffoldRoles[:1]
	}
	return files
}

// checkNamedFiles refuses a role file that the user or the layout names and that cannot be used.
func (r *Roles) checkNamedFiles() error {
	for _, broken := range r.found.Broken {
		if len(r.named) == 0 && slices.Contains(r.standard, broken.Err.Position.File) {
			return broken.Err
		}
	}
	for _, role := range r.named {
		if slices.ContainsFunc(r.accounts, func(a *install.Account) bool { return len(r.namedGrants(role, a)) > 0 }) {
			continue
		}
		for _, broken := range r.found.Broken {
			if project.Inside(broken.Err.Position.File, role.Path) {
				return broken.Err
			}
		}
		return noRoleIn(role)
	}
	return nil
}

func noRoleIn(role config.Role) error {
	cause := errors.New("it holds no Role or ClusterRole")
	if role.Name != "" {
		cause = fmt.Errorf("%w named %q", cause, role.Name)
	}
	return badRole(role, cause)
}

func badRole(role config.Role, cause error) error {
	return &model.InputError{Position: model.Position{File: role.Path}, Cause: cause}
}

// namedGrants returns those of an account's grants that a named role stands for.
func (r *Roles) namedGrants(named config.Role, account *install.Account) []install.Grant {
	whole := account.Install.Name == named.Path
	if account.Install.Contains != nil && account.Install.Contains(named.Path) {
		// A values file or a helper declares no role, and stands for its chart.
		whole = !slices.ContainsFunc(r.accounts, func(other *install.Account) bool { return holdsFile(other, named.Path) })
	}
	whole = whole && !account.Install.Loose
	return without(account.Grants, func(grant install.Grant) bool {
		// A renderer may put a prefix before the name in the file.
		renamed := !account.Install.Loose && strings.HasSuffix(grant.Role.Name, "-"+named.Name)
		return grant.Foreign || !whole && !project.Inside(grant.Role.Position.File, named.Path) ||
			named.Name != "" && grant.Role.Name != named.Name && !renamed
	})
}

func holdsFile(account *install.Account, file string) bool {
	return slices.ContainsFunc(account.Grants, func(g install.Grant) bool { return !g.Foreign && g.Role.Position.File == file })
}
