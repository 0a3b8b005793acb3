package rolematch

import (
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// byLayout settles the role files that a generator or a scaffold writes, where no workload leads to them.
func (a *attribution) byLayout() {
	for _, file := range a.standard {
		a.assignHolders(file, func(account *install.Account) ([]model.Program, string) { return a.ownersOfStandard(account, file) })
	}
	for _, program := range a.unmatched() {
		for _, file := range scaffoldRoles {
			file = path.Join(a.homeOf(program), file)
			a.assignHolders(file, func(*install.Account) ([]model.Program, string) {
				return []model.Program{program}, standardPlace(file)
			})
		}
	}
}

func standardPlace(file string) string { return file + " is the standard place of the operator's role" }

// homeOf returns the folder in which a program would have been scaffolded. A Helm operator's
// is that of its watches.yaml, if that has a role or an image of its own.
func (a *attribution) homeOf(program model.Program) string {
	for _, need := range a.needsOf[program] {
		for _, site := range need.Sites() {
			home := path.Dir(site.File)
			has := func(file string) bool { return a.Project.Exists(path.Join(home, file)) }
			if strings.HasPrefix(path.Base(site.File), "watches.y") && (slices.ContainsFunc(scaffoldRoles, has) || has("Dockerfile")) {
				return home
			}
		}
	}
	home, _, _ := strings.Cut("./"+program.Dir+"/", "/cmd/")
	return path.Clean(home)
}

func (a *attribution) assignHolders(file string, owners func(*install.Account) ([]model.Program, string)) {
	holders := where(a.accounts, func(account *install.Account) bool { return holdsFile(account, file) })
	if slices.ContainsFunc(holders, func(account *install.Account) bool { return a.assigned[account] }) {
		return
	}
	for _, account := range holders {
		programs, evidence := owners(account)
		for _, program := range programs {
			// Where the install runs the program under another account, this role is left over.
			if !slices.ContainsFunc(a.subjects[program], func(known *Subject) bool {
				return known.Install == account.Install && len(known.Workloads) > 0
			}) {
				a.assign(account, program, evidence)
			}
		}
	}
}

func (a *attribution) ownersOfStandard(account *install.Account, file string) ([]model.Program, string) {
	if sources := where(a.withNeeds(), func(program model.Program) bool { return a.isSourceOf(file, program) }); len(sources) > 0 {
		return sources, "controller-gen generates " + file + " from the program's packages"
	}
	owners := a.matcher.Main()
	if len(owners) == 0 {
		owners = where(a.matched(), func(program model.Program) bool { return a.copyEvidence(account, program) != "" })
	}
	if len(owners) == 0 {
		owners = best(a.unmatched(), func(program model.Program) int { return relevance(account.Rules(), a.needsOf[program]) })
	}
	return owners, standardPlace(file)
}

// isSourceOf reports whether controller-gen writes several files, and this one alone from a program's own code.
func (a *attribution) isSourceOf(file string, program model.Program) bool {
	dirs := []string{program.Dir}
	for _, need := range a.needsOf[program] {
		for _, evidence := range need.Evidence {
			if len(evidence.Programs) == 1 {
				dirs = append(dirs, path.Dir(evidence.Site.File))
			}
		}
	}
	return slices.Equal(a.generatedFrom(dirs...), []string{file})
}

// generatedFrom lists the files that controller-gen writes from any of some packages. It lists none if there is only one file.
func (r *Roles) generatedFrom(dirs ...string) []string {
	if len(slices.Compact(r.GeneratedFiles())) < 2 {
		return nil
	}
	var files []string
	for _, run := range r.Generator.Runs() {
		if run.Output != "" && slices.ContainsFunc(dirs, run.Reads) && !slices.Contains(files, run.Output) {
			files = append(files, run.Output)
		}
	}
	return files
}
