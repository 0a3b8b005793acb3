// Package makefile reads Makefiles. Nothing is run: both branches of a conditional count.
package makefile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// File is a parsed Makefile.
type File struct {
	Name, Text  string
	Rules       []*Rule
	Assignments []Assignment
	// Includes are the patterns of its include directives.
	Includes []string
}

// Rule is a header with its recipe.
type Rule struct {
	File                   *File
	Targets, Prerequisites []string
	// AfterColon is the offset at which a prerequisite can be added.
	AfterColon int
	Header     Line
	Recipe     []Line
}

// entryNames are in the order in which make tries them.
var entryNames = []string{"GNUmakefile", "makefile", "Makefile"}

// IsEntry reports whether make, run in a file's folder, looks for that file.
func IsEntry(file string) bool { return slices.Contains(entryNames, path.Base(file)) }

// Load returns the file that make reads in the project's root, then all that it
// includes. It returns none if the project has no Makefile.
func Load(p *project.Project) ([]*File, error) {
	// Names are compared, not looked up: some file systems ignore case.
	listed, err := p.Files()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(entryNames, func(name string) bool { return slices.Contains(listed, name) })
	if at < 0 {
		return nil, nil
	}
	return load(p, listed, entryNames[at], nil)
}

// load appends the listed files that match a pattern, each before those that it includes.
func load(p *project.Project, listed []string, pattern string, files []*File) ([]*File, error) {
	for _, name := range listed {
		matched, _ := path.Match(path.Clean(pattern), name)
		if !matched || slices.ContainsFunc(files, func(seen *File) bool { return seen.Name == name }) {
			continue
		}
		data, err := p.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, Parse(name, string(data)))
		for _, included := range files[len(files)-1].Includes {
			if files, err = load(p, listed, included, files); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

var (
	defineStart = regexp.MustCompile(`^\s*(?:(?:export|override)\s+)*define\s+([^\s:?+=]+)`)
	defineEnd   = regexp.MustCompile(`^\s*endef\b`)
	transparent = regexp.MustCompile(`^[\s@]*(?:#|$|(?:ifn?eq|ifn?def|else|endif)(?:[\s(#]|$))`)
	include     = regexp.MustCompile(`^\s*[-s]?include\s+([^#]*)`)
	ruleHeader  = regexp.MustCompile(`^((?:[^:#=$]|\$\([^)]*\)|\$\{[^}]*\})+?)&?::?([^;#]*)(?:;(.*))?`)
	wildcard    = strings.NewReplacer("$(wildcard ", "", ")", "", "$(CURDIR)/", "")
)

// Parse reads one Makefile, and passes over the lines that it does not understand.
func Parse(name, text string) *File {
	file := &File{Name: name, Text: text}
	var current *Rule
	var defining *Assignment
	for _, line := range Lines(text) {
		switch {
		case defining != nil && defineEnd.MatchString(line.Text):
			defining.Value = strings.TrimPrefix(defining.Value, "\n")
			file.Assignments, defining = append(file.Assignments, *defining), nil
		case defining != nil:
			defining.Value += "\n" + line.Text
		case current != nil && strings.HasPrefix(line.Text, "\t"):
			current.Recipe = append(current.Recipe, line)
		case transparent.MatchString(line.Text):
			// A recipe goes on past comments, blank lines and conditionals.
		default:
			current = nil
			if found := defineStart.FindStringSubmatch(line.Text); found != nil {
				defining = &Assignment{Name: found[1]}
			} else if assignment, ok := parseAssignment(line.Text); ok {
				file.Assignments = append(file.Assignments, assignment)
			} else if found := include.FindStringSubmatch(line.Text); found != nil {
				file.Includes = append(file.Includes, strings.Fields(wildcard.Replace(found[1]))...)
			} else if strings.HasPrefix(line.Text, "\t") {
				// The recipe of a header that was not understood.
				current = &Rule{File: file, Recipe: []Line{line}}
				file.Rules = append(file.Rules, current)
			} else if current = parseRule(file, line); current != nil {
				file.Rules = append(file.Rules, current)
			}
		}
	}
	return file
}

func parseRule(file *File, header Line) *Rule {
	found := ruleHeader.FindStringSubmatchIndex(header.Text)
	if found == nil {
		return nil
	}
	prerequisites := header.Text[found[4]:found[5]]
	if _, targetVariable := parseAssignment(prerequisites); targetVariable {
		return nil
	}
	rule := &Rule{
		File:          file,
		Header:        header,
		Targets:       strings.Fields(header.Text[found[2]:found[3]]),
		Prerequisites: strings.Fields(prerequisites),
		AfterColon:    header.Start + found[4],
	}
	if found[6] >= 0 {
		inline := header
		inline.Text = header.Text[found[6]:found[7]]
		rule.Recipe = []Line{inline}
	}
	return rule
}
