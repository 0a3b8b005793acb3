package model

import "slices"

// Coverage is what a check read, and what it did not.
type Coverage struct {
	// Programs are the folders of main packages, and the watches file of a Helm or Ansible operator.
	Programs []string
	// Packages are the user's patterns, if they limit the run.
	Packages []string
	// Sites counts the places in the source that were judged, and SiteNoun says what one is.
	Sites    int
	SiteNoun string
	Roles    []CheckedRole
	// Installs are the folders and files that were read as ways to install the operator.
	Installs []string
	// Unread holds the findings about what was left unchecked, even if they are silenced.
	Unread []Finding
}

// AddPrograms lists those of some Go programs that have a main package, and the file that lists some watched kinds.
func (c *Coverage) AddPrograms(programs []Program, watched []DeclaredKind) {
	for _, program := range programs {
		if program.Dir != "" {
			c.Programs = append(c.Programs, program.Dir)
		}
	}
	if len(watched) > 0 {
		c.Programs = append(c.Programs, watched[0].Position.File)
	}
}

// AddRoles lists roles, and their installs.
func (c *Coverage) AddRoles(roles []CheckedRole) {
	c.Roles = append(c.Roles, roles...)
	for _, role := range roles {
		if !slices.Contains(c.Installs, role.Install) {
			c.Installs = append(c.Installs, role.Install)
		}
	}
}

// AddUnread lists those of the findings that say that something was left unchecked.
func (c *Coverage) AddUnread(findings []Finding) {
	for _, finding := range findings {
		if finding.Code.Unread {
			c.Unread = AppendFindings(c.Unread, finding)
		}
	}
}
