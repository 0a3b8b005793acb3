package goload

import (
	"bytes"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Embedded is a file of the project that a variable embeds.
type Embedded struct {
	Name string
	Text string
	// Variable is the declaration under the go:embed line.
	Variable *Decl
}

var embedLine = regexp.MustCompile(`(?m)^\s*//go:embed (.*)`)

// EmbeddedFiles returns the wanted ones of the files that the project's counted code embeds.
// Unlike other methods, it may run beside them.
func (u *Universe) EmbeddedFiles(wanted func(data []byte) bool) []Embedded {
	var embedded []Embedded
	var buffer bytes.Buffer
	for name, decl := range u.embedded() {
		// Package unread reports a file past the limit on size.
		if data, err := u.files.project.ReadInto(&buffer, name); err == nil && wanted(data) {
			embedded = append(embedded, Embedded{name, string(data), decl})
		}
	}
	return embedded
}

// Embeds reports whether the project's counted code embeds a file.
func (u *Universe) Embeds(file string) bool {
	for name := range u.embedded() {
		if name == file {
			return true
		}
	}
	return false
}

// embedded yields the name of each embedded file, with its variable.
func (u *Universe) embedded() iter.Seq2[string, *Decl] {
	return func(yield func(string, *Decl) bool) {
		for _, pkg := range u.Searched {
			for _, file := range pkg.source.files {
				if !pkg.Local || !strings.Contains(file.Text, "//go:embed ") {
					continue
				}
				for _, decl := range file.Decls {
					for _, name := range u.embeddedBy(decl) {
						if !yield(name, decl) {
							return
						}
					}
				}
			}
		}
	}
}

// HasEmbed reports whether a declaration stands under a go:embed line, or holds one.
func (d *Decl) HasEmbed() bool {
	return strings.Contains(d.File.Text[d.commentStart:d.end], "//go:embed ")
}

func (u *Universe) embeddedBy(decl *Decl) []string {
	var patterns []string
	for _, line := range embedLine.FindAllStringSubmatch(decl.Comments()+decl.Text(), -1) {
		for pattern := range strings.FieldsSeq(line[1]) {
			patterns = append(patterns, path.Join(decl.Package().Dir, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")))
		}
	}
	if patterns == nil {
		return nil
	}
	names, _ := u.files.project.Files()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return matchesFileOrFolder(pattern, name) })
	})
}

func matchesFileOrFolder(pattern, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}
