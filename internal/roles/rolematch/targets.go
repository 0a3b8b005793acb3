package rolematch

import (
	"cmp"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// target is a grant whose role should hold a need.
type target struct {
	install.Grant

	// evidence says why it was chosen over the account's other roles.
	evidence string
	// rivals are the grants, this one among them, between which nothing decides.
	rivals []install.Grant
	// isNew is set if the rule takes a new Role, and the grant only supplies the account and the file.
	isNew bool
}

// choice narrows the roles of an account, and remembers the last thing that told them apart.
type choice struct {
	grants   []install.Grant
	evidence string
}

func (c *choice) keep(kept []install.Grant, evidence string) {
	if len(kept) > 0 && len(kept) < len(c.grants) {
		c.grants, c.evidence = kept, evidence
	}
}

func (c *choice) prefer(evidence string, fits func(install.Grant) bool) {
	c.keep(where(c.grants, fits), evidence)
}

const (
	isMainRole     = "it is the account's main role"
	isStandardRole = "it is the role that the project's layout names"
)

// targets returns the grants whose roles should hold a need. A cluster-wide one
// serves everywhere; otherwise it takes one for each namespace.
func (r *Roles) targets(subject *Subject, need model.Need) []target {
	c := choice{grants: subject.Own}
	if need.RequiresClusterRole() {
		c.grants, c.evidence = where(c.grants, isClusterWide), "it is authorized across the cluster"
	}
	if len(c.grants) == 0 {
		return nil
	}
	level := func(grant install.Grant) int { return int(accessTo(grant.Role.Rules, resourceOf(need))) }
	c.prefer("the account has its other roles through a group", func(grant install.Grant) bool { return !grant.Public })
	c.prefer("others hold the account's other roles too", func(grant install.Grant) bool {
		return !grant.Shared || !slices.ContainsFunc(c.grants, func(other install.Grant) bool {
			return isExclusive(other) && serves(subject.Account, other, grant)
		})
	})
	if need.Purpose == needs.ChangeReferences {
		c.prefer("it allows the update that changes the references", func(grant install.Grant) bool { return allowsUpdate(grant, need) })
	}
	c.prefer("it has rules for "+resourceOf(need).String(), func(grant install.Grant) bool { return level(grant) >= int(reads) })
	c.keep(r.generatedFor(c.grants, need), "controller-gen generates it from the package that needs the rule")
	c.prefer("it is installed with the workload, and the other roles are optional", func(grant install.Grant) bool {
		return isBase(subject.Account, grant) && allowsWrite(grant.Role.Rules, need)
	})
	c.keep(best(c.grants, level), "it has the most access to "+resourceOf(need).String())
	if level(c.grants[0]) < int(reads) {
		c.prefer(isStandardRole, r.isStandard)
		c.keep(best(c.grants, breadth), isMainRole)
	}
	var targets []target
	for _, grant := range c.grants {
		if slices.ContainsFunc(targets, func(chosen target) bool { return serves(subject.Account, chosen.Grant, grant) }) {
			continue
		}
		peers := choice{where(c.grants, func(other install.Grant) bool { return serves(subject.Account, other, grant) }), c.evidence}
		targets = append(targets, r.choose(peers, subject, need))
	}
	for _, grant := range subject.Own {
		if !need.RequiresClusterRole() && areAlternatives(subject.Account, grant, targets[0].Grant) {
			targets = append(targets, target{Grant: grant, evidence: "it is the same role for another way to install"})
		}
	}
	return firstOfEach(targets, func(t target) install.Grant { return t.Grant })
}

// choose takes one of the grants that would each close a gap. Where they are installed together, any is right.
func (r *Roles) choose(c choice, subject *Subject, need model.Need) target {
	c.prefer("it holds in every namespace", isClusterWide)
	c.prefer(isStandardRole, r.isStandard)
	c.prefer("it may create the dependent", func(grant install.Grant) bool { return writesDependents(grant.Role.Rules, need) })
	c.keep(best(c.grants, func(grant install.Grant) int { return nearnessToWorkload(subject.Account, grant) }),
		"it is bound closest to the workload")
	var rivals []install.Grant
	if subject.Install.Loose && !subject.Named {
		rivals = where(c.grants, func(grant install.Grant) bool { return grant.Binding != nil && allowsWrite(grant.Role.Rules, need) })
		rivals = firstOfEach(rivals, func(grant install.Grant) string { return grant.Binding.Position.File })
		rivals = firstOfEach(rivals, func(grant install.Grant) *install.Role { return grant.Role })
	}
	c.keep(best(c.grants, breadth), isMainRole)
	if len(rivals) < 2 {
		rivals = nil
	}
	return target{Grant: c.grants[0], evidence: c.evidence, rivals: rivals}
}

// nearnessToWorkload counts the elements that the path of a grant's binding shares with that of a workload.
func nearnessToWorkload(account *install.Account, grant install.Grant) (shared int) {
	for _, pod := range account.Workloads {
		if grant.Binding != nil && !pod.Finite {
			shared = max(shared, install.Nearness(grant.Binding.Position.File, pod.Position.File))
		}
	}
	return shared
}

func allowsUpdate(grant install.Grant, need model.Need) bool {
	need.Verbs = []string{"update", "patch"}
	return len(rbacrule.NewClusterAuthorizer(grant.Role.Rules).ListVerbs(need, rbacrule.Granted, rbacrule.Unknown)) > 0
}

func isClusterWide(grant install.Grant) bool { return grant.ClusterWide }

// generatedFor returns the grants whose files controller-gen writes from the packages of a need's sites or, if a
// site lies in a helper that it does not read, of the code that leads there.
func (r *Roles) generatedFor(grants []install.Grant, need model.Need) []install.Grant {
	var files []string
	for _, evidence := range need.Evidence {
		generated := r.generatedFrom(path.Dir(evidence.Site.File))
		for _, step := range slices.Backward(evidence.Chain) {
			if len(generated) == 0 && !step.Position.External {
				generated = r.generatedFrom(path.Dir(step.Position.File))
			}
		}
		if len(generated) == 0 {
			return nil
		}
		files = append(files, generated...)
	}
	return where(grants, func(grant install.Grant) bool { return slices.Contains(files, grant.Role.Position.File) })
}

// versionOf returns the workload in the loose file of a grant's binding, and the versions of it that other files offer.
func versionOf(account *install.Account, grant install.Grant) (version *install.Workload, others []*install.Workload) {
	for _, pod := range account.Workloads {
		if account.Install.Loose && grant.Binding != nil && !pod.Finite && pod.Position.File == grant.Binding.Position.File && len(others) == 0 {
			version, others = pod, where(account.Workloads, func(other *install.Workload) bool {
				return other.Name == pod.Name && other.Position.File != pod.Position.File
			})
		}
	}
	return version, others
}

// isBase reports whether a grant is bound in the loose file of a workload, of which any other versions take more arguments.
func isBase(account *install.Account, grant install.Grant) bool {
	arguments := func(pod *install.Workload) (count int) {
		for _, container := range pod.Containers {
			count += len(container.Command) + len(container.Args)
		}
		return count
	}
	base, others := versionOf(account, grant)
	return base != nil && !slices.ContainsFunc(others, func(pod *install.Workload) bool { return arguments(pod) <= arguments(base) })
}

// isOptionalFor reports whether another grant, which comes with a workload, may be installed without a grant. It may
// if the grant comes with a different version of the workload, or adds to the base of several versions, or if
// controller-gen generates the two apart.
func isOptionalFor(account *install.Account, grant, other install.Grant) bool {
	theirs, versions := versionOf(account, other)
	if theirs == nil || grant.Binding == nil || grant.Binding.Position.File == theirs.Position.File {
		return false
	}
	mine, _ := versionOf(account, grant)
	if len(versions) == 0 {
		return mine == nil && grant.Role.Generated && other.Role.Generated && grant.Role.Position.File != other.Role.Position.File
	}
	return isBase(account, other) || mine != nil && !isBase(account, grant)
}

// serves reports whether a grant holds wherever, and whenever, another does.
func serves(account *install.Account, grant, other install.Grant) bool {
	switch {
	case isOptionalFor(account, grant, other):
		return false
	case grant.ClusterWide && !other.ClusterWide:
		return !areAlternatives(account, grant, other)
	}
	return grant.ClusterWide || !other.ClusterWide && install.SameNamespace(grant.Namespace, other.Namespace)
}

// areAlternatives reports whether two loose files hold one role for two ways to install, in one namespace or in all.
// They do if the roles have one name and watch the same resource, or if the Role would add nothing to the ClusterRole.
func areAlternatives(account *install.Account, a, b install.Grant) bool {
	if !account.Install.Loose || a.Role.Position.File == b.Role.Position.File || a.ClusterWide == b.ClusterWide {
		return false
	}
	if !a.ClusterWide {
		a, b = b, a
	}
	wide, local := resourcesIn(a.Role.Rules), resourcesIn(b.Role.Rules)
	watched := prefer(resourcesWith(a.Role.Rules, "watch"), isCustomResource)
	created := resourcesWith(b.Role.Rules, "create")
	return slices.ContainsFunc(watched, func(resource schema.GroupResource) bool { return local[resource] }) &&
		(wide.includes(local) || a.Role.Name == b.Role.Name && slices.ContainsFunc(created, func(resource schema.GroupResource) bool {
			return accessTo(a.Role.Rules, resource) == writes
		}))
}

// shareTargets moves a rule from a role that only some installs have, such as an add-on's, to one that
// another install takes it in: that role is then in all of them.
func shareTargets(gaps Gaps) {
	// alternatives are the grants that would close each gap, and holders counts the gaps that each role would.
	alternatives, holders := map[*Gap][]install.Grant{}, map[model.Position]int{}
	targeted := indexBy(gaps, func(gap *Gap) model.Position { return gap.Target.Role.Position })
	for _, gap := range gaps {
		alternatives[gap] = where(gap.Subject.Own, func(grant install.Grant) bool {
			// A rule that one namespace needs is not granted in all.
			return len(targeted[grant.Role.Position]) > 0 && grant.ClusterWide == gap.Target.ClusterWide && !gap.NewRole &&
				(isExclusive(grant) || !isExclusive(gap.Target)) && serves(gap.Subject.Account, grant, gap.Target)
		})
		for _, grant := range firstOfEach(alternatives[gap], func(grant install.Grant) model.Position { return grant.Role.Position }) {
			holders[grant.Role.Position]++
		}
	}
	commonFirst := slices.Clone(gaps)
	slices.SortStableFunc(commonFirst, func(a, b *Gap) int {
		return cmp.Compare(holders[b.Target.Role.Position], holders[a.Target.Role.Position])
	})
	settled := map[model.Position][]*Gap{}
	for _, gap := range commonFirst {
		taken := where(alternatives[gap], func(grant install.Grant) bool {
			return slices.ContainsFunc(settled[grant.Role.Position], func(other *Gap) bool {
				return other.Subject != gap.Subject && isSameRole(grant.Role, other.Target.Role)
			})
		})
		taken = best(taken, func(grant install.Grant) int { return holders[grant.Role.Position] })
		if len(taken) > 0 && !slices.Contains(taken, gap.Target) {
			gap.Target, gap.Role, gap.evidence = taken[0], taken[0].Role.Model(), "every install has it, and only some have the other roles"
		}
		settled[gap.Target.Role.Position] = append(settled[gap.Target.Role.Position], gap)
	}
}

// isSameRole reports whether two renderings come from one source.
func isSameRole(a, b *install.Role) bool {
	return a.Position == b.Position && a.Kind == b.Kind && isRelated(a.Name, b.Name)
}
