package roleformat

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// rendering is the unit of a proof: an overlay, a chart with one set of values, or one plain manifest.
type rendering struct {
	render    func(*project.Project) (install.Objects, error)
	readsFile func(name string) bool
	// current holds the objects after the committed edits.
	current install.Objects
	// origins maps each role of the unedited rendering to the roles of installs that stand for it.
	origins map[roleKey][]*install.Role
}

// roleKey identifies a role within a rendering, before and after an edit.
type roleKey struct {
	kind, namespace, name string
	// occurrence counts the earlier roles that have the same key.
	occurrence int
}

func listRoleKeys(roles []*install.Role) []roleKey {
	keys, counts := make([]roleKey, len(roles)), map[roleKey]int{}
	for i, role := range roles {
		first := roleKey{kind: role.Kind, namespace: role.Namespace, name: role.Name}
		keys[i] = first
		keys[i].occurrence = counts[first]
		counts[first]++
	}
	return keys
}

func (r *rendering) readsAny(edits []model.Edit) bool {
	return slices.ContainsFunc(edits, func(edit model.Edit) bool { return r.readsFile(edit.Path) })
}

// renderAfter returns the objects in edited, which is the project with edits.
func (r *rendering) renderAfter(edits []model.Edit, edited *project.Project) (install.Objects, error) {
	if !r.readsAny(edits) {
		return r.current, nil
	}
	return r.render(edited)
}

// findCurrentRole returns a role of an install as the committed edits leave it, or nil.
func (r *rendering) findCurrentRole(origin *install.Role) *install.Role {
	for i, key := range listRoleKeys(r.current.Roles) {
		if slices.Contains(r.origins[key], origin) {
			return r.current.Roles[i]
		}
	}
	return nil
}

// renderingCache holds the renderings of a project. It parses a plain manifest when that is first needed.
type renderingCache struct {
	unedited *project.Project
	// rendered are the overlays and the variants of charts, in the order of discovery.
	rendered  []*rendering
	byInstall map[*install.Install]*rendering
	byRole    map[*install.Role]*rendering
	// plainRoles and byFile are for the installs that no tool renders.
	plainRoles map[string][]*install.Role
	byFile     map[string]*rendering
}

func newRenderingCache(unedited *project.Project, installs []*install.Install) *renderingCache {
	c := &renderingCache{
		unedited: unedited, byInstall: map[*install.Install]*rendering{}, byRole: map[*install.Role]*rendering{},
		plainRoles: map[string][]*install.Role{}, byFile: map[string]*rendering{},
	}
	for _, found := range installs {
		if found.Render != nil {
			c.addRenderedInstall(found)
			continue
		}
		for _, role := range found.Roles {
			c.plainRoles[role.Position.File] = append(c.plainRoles[role.Position.File], role)
		}
	}
	return c
}

func (c *renderingCache) addRenderedInstall(found *install.Install) {
	r := &rendering{render: found.Render, current: found.Objects, origins: map[roleKey][]*install.Role{}}
	r.readsFile = func(name string) bool {
		return found.Variants != nil && project.Inside(name, found.Name) || slices.Contains(found.Patches, name) ||
			slices.ContainsFunc(found.Roles, func(role *install.Role) bool { return role.Position.File == name }) ||
			slices.ContainsFunc(found.Bindings, func(binding *install.Binding) bool { return binding.Position.File == name })
	}
	for i, key := range listRoleKeys(found.Roles) {
		r.origins[key], c.byRole[found.Roles[i]] = found.Roles[i:i+1], r
	}
	c.rendered, c.byInstall[found] = append(c.rendered, r), r
}

func (c *renderingCache) getForFile(file string) *rendering {
	if c.byFile[file] != nil {
		return c.byFile[file]
	}
	r := &rendering{readsFile: func(name string) bool { return name == file }, origins: map[roleKey][]*install.Role{}}
	r.render = func(p *project.Project) (install.Objects, error) {
		data, err := p.ReadFile(file)
		if err != nil {
			return install.Objects{}, err
		}
		return install.ParseManifest(file, data)
	}
	r.current, _ = r.render(c.unedited) // A new file has no objects.
	byDocument := map[int][]*install.Role{}
	for _, role := range c.plainRoles[file] {
		byDocument[role.Document] = append(byDocument[role.Document], role)
	}
	for i, key := range listRoleKeys(r.current.Roles) {
		parsed := r.current.Roles[i]
		for _, role := range byDocument[parsed.Document] {
			if slices.Equal(role.Path, parsed.Path) {
				r.origins[key] = append(r.origins[key], role)
			}
		}
	}
	c.byFile[file] = r
	return r
}

func (c *renderingCache) getForRole(role *install.Role) *rendering {
	if r := c.byRole[role]; r != nil {
		return r
	}
	return c.getForFile(role.Position.File)
}

// getForNewRole returns the rendering in which an install gets a role that is written to file.
func (c *renderingCache) getForNewRole(found *install.Install, file string) *rendering {
	if r := c.byInstall[found]; r != nil {
		return r
	}
	return c.getForFile(file)
}

// listAffected returns the renderings that read an edited file, and those in which ch declares an effect.
func (c *renderingCache) listAffected(edits []model.Edit, ch change) []*rendering {
	affected := slices.DeleteFunc(slices.Clone(c.rendered), func(r *rendering) bool { return !r.readsAny(edits) })
	add := func(r *rendering) {
		if !slices.Contains(affected, r) {
			affected = append(affected, r)
		}
	}
	for _, edit := range edits {
		if len(c.plainRoles[edit.Path]) > 0 {
			add(c.getForFile(edit.Path))
		}
	}
	for role := range ch.deltas {
		add(c.getForRole(role))
	}
	for _, gap := range ch.newRoleGaps {
		add(c.getForNewRole(gap.Subject.Install, ch.edits[0].Path))
	}
	return affected
}
