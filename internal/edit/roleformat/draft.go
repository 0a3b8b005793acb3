package roleformat

import (
	"bytes"
	"io/fs"
	"os"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// Draft is a project with the edits that are planned so far. An edit enters it only together with its proof.
type Draft struct {
	Roles *rolematch.Roles
	// Current is the project as the edits leave it.
	Current *project.Project
	Edits   []model.Edit
	// Extend is that of [ruleedit.Target].
	Extend bool

	renderings *renderingCache
	recipients *recipients
	// aliases lists the names of each file that links lead to: a chart often links to the role that kustomize has.
	aliases map[string][]string
}

// NewDraft returns a draft without edits. Only an account that match reports to lack a permission may gain it.
func NewDraft(roles *rolematch.Roles, match *rolematch.Match, extend bool) *Draft {
	gaps := slices.Concat(match.Gaps, match.ClusterGaps)
	var installs []*install.Install
	if len(gaps) > 0 {
		installs = gaps[0].Subject.Install.ListProjectInstalls()
	}
	return &Draft{
		Roles: roles, Current: roles.Project, Extend: extend,
		renderings: newRenderingCache(roles.Project, installs), recipients: newRecipients(installs, gaps, match),
	}
}

// change is a set of edits and its declared effect.
type change struct {
	edits []model.Edit
	// deltas are exact. Any other role may change by a subset of them, as another rendering of the same source does.
	deltas map[*install.Role]delta.Delta
	// newRoleGaps are the gaps that one new role and its binding close.
	newRoleGaps rolematch.Gaps
}

// commit makes c part of the plan if, in every rendering, each subject's permissions change exactly as c declares.
func (d *Draft) commit(c change) error {
	aliased := d.expandAliases(c.edits)
	edited := d.Current.With(aliased...)
	rendered := map[*rendering]install.Objects{}
	for _, r := range d.renderings.listAffected(aliased, c) {
		after, err := r.renderAfter(aliased, edited)
		if err != nil {
			return err
		}
		if err := d.verifyRendering(r, after, c); err != nil {
			return err
		}
		rendered[r] = after
	}
	for r, after := range rendered {
		r.current = after
	}
	d.Current = edited
	for _, edit := range c.edits {
		if !bytes.Equal(edit.Before, edit.After) {
			edit.Path = write.Target(d.Current, edit.Path)
			d.Edits = write.Merge(d.Edits, edit)
		}
	}
	return nil
}

// grantsAlready reports whether the committed edits make role grant the needs of gaps.
func (d *Draft) grantsAlready(role *install.Role, gaps ...*rolematch.Gap) bool {
	current := d.renderings.getForRole(role).findCurrentRole(role)
	return current != nil && len(delta.ListNotGranted(current.Rules, getDelta(gaps).Add)) == 0
}

// expandAliases returns the edits under every name that their files have.
func (d *Draft) expandAliases(edits []model.Edit) []model.Edit {
	if d.aliases == nil {
		d.aliases = map[string][]string{}
		files, _ := d.Current.Files() // Discovery has listed them before.
		for _, file := range files {
			if info, err := os.Lstat(d.Current.Abs(file)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				target := write.Target(d.Current, file)
				d.aliases[target] = append(d.aliases[target], file)
			}
		}
	}
	var aliased []model.Edit
	for _, edit := range edits {
		target := write.Target(d.Current, edit.Path)
		d.aliases[target] = slices.Compact(slices.Sorted(slices.Values(append(d.aliases[target], edit.Path, target))))
		for _, name := range d.aliases[target] {
			aliased = append(aliased, model.Edit{Path: name, After: edit.After})
		}
	}
	return aliased
}

// getDelta returns the delta that closes gaps.
func getDelta(gaps rolematch.Gaps) delta.Delta {
	var needs []model.Need
	for _, gap := range gaps {
		needs = append(needs, gap.Need)
	}
	return delta.ForNeeds(needs...)
}
