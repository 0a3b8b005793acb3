// Package unread finds the files that could set a blocking reference, and that no scan understands.
package unread

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

var languages = map[string]string{
	".py": "Python", ".js": "JavaScript", ".mjs": "JavaScript", ".cjs": "JavaScript", ".ts": "TypeScript",
	".java": "Java", ".kt": "Kotlin", ".scala": "Scala", ".groovy": "Groovy", ".clj": "Clojure", ".rs": "Rust",
	".cs": "C#", ".fs": "F#", ".rb": "Ruby", ".ex": "Elixir", ".exs": "Elixir", ".php": "PHP", ".pl": "Perl",
	".lua": "Lua", ".swift": "Swift", ".c": "C", ".cc": "C++", ".cpp": "C++", ".sh": "shell", ".bash": "shell",
	".ps1": "PowerShell", ".jsonnet": "Jsonnet", ".libsonnet": "Jsonnet", ".cue": "CUE", ".star": "Starlark",
	".tf": "Terraform", ".k": "KCL", ".dhall": "Dhall", ".rego": "Rego", ".jq": "jq",
	".nix": "Nix", ".pkl": "Pkl", ".hcl": "HCL", ".bzl": "Starlark",
	".yaml": manifest, ".yml": manifest, ".json": manifest,
	".tmpl": manifest, ".tpl": manifest, ".gotmpl": manifest, ".template": manifest,
}

const manifest = "manifest"

// lookAhead is how far past its line a flag's value is looked for.
const lookAhead = 100

var (
	// flagSet matches the flag as each language spells it, then the first word of its value, then the rest.
	flagSet = regexp.MustCompile(`(?i)block_?owner_?deletion\\?["']?\]?[ \t]*(?:=>|:=|[:=(])[ \t]*(?:Some\()?([\w.$!{]+)([^,;]*)`)
	// notSet matches a value that is off, a type, or the same flag passed on, as generated clients do.
	notSet = regexp.MustCompile(`(?i)^((false|none|null|nil|undefined)\b|bool|option|strict|\{([^{]|$))|block_?owner_?deletion`)
	// setTrue matches the flag as a key or path with its value further on: an argument, a patch's field, the next line.
	setTrue = regexp.MustCompile(`(?i)^[^\n]*block_?owner_?deletion\W{1,80}(value\W+)?true\b`)
	// blocksByDefault matches the helpers of Kopf, which set the flag unless told not to.
	blocksByDefault = regexp.MustCompile(`\b(kopf\.adopt|append_owner_reference|build_owner_reference)\(`)
)

// File is one that may set a blocking reference.
type File struct {
	Finding model.Finding
	// Manifest is set for YAML, JSON and their templates, which another scan may have read.
	Manifest bool
	// Oversize is set if nothing is known of the content.
	Oversize bool
}

// Files searches the project, but for its side folders and what is excluded.
func Files(p *project.Project, excluded func(name string) bool) ([]File, error) {
	names, err := p.Files()
	var files []File
	var buffer bytes.Buffer
	for _, name := range names {
		language := Language(p, name)
		if language == "" || project.AnySide.Holds(path.Dir(name)) || excluded(name) {
			continue
		}
		file := File{Manifest: language == manifest}
		data, err := p.ReadInto(&buffer, name)
		if file.Oversize = errors.Is(err, project.ErrTooLarge); file.Oversize {
			file.Finding = finding(name, 0, "this "+language+" file was not read: it is "+project.ErrTooLarge.Error())
		} else if errors.Is(err, fs.ErrPermission) {
			file.Finding = finding(name, 0, "this "+language+" file was not read: "+fs.ErrPermission.Error())
		} else if line := firstBlocking(data); line > 0 {
			file.Finding = finding(name, line, "this "+language+" file sets a blocking owner reference, but was not read")
		} else {
			continue
		}
		files = append(files, file)
	}
	return files, err
}

func finding(file string, line int, message string) model.Finding {
	note := codes.UnreadFile.At(model.Position{File: file, Line: line}, message,
		"Whoever sends such a reference needs update on its owner's finalizers. Check that account's role.")
	note.Severity = model.Note
	return note
}

// Language names the language of a file that may hold Kubernetes objects and is no Go, or is empty.
func Language(p *project.Project, name string) string {
	if path.Ext(name) != "" {
		return languages[path.Ext(name)]
	}
	// Opening a pipe would block.
	if info, err := os.Stat(p.Abs(name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(p.Abs(name))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	if head, _ := io.ReadAll(io.LimitReader(file, 2)); string(head) == "#!" {
		return "script"
	}
	return ""
}

// firstBlocking returns the first line that sets a blocking reference outside a comment, or 0.
func firstBlocking(data []byte) int {
	mentions := func(text []byte) bool {
		return bytes.Contains(text, []byte("wnerDeletion")) || bytes.Contains(text, []byte("_owner_")) || bytes.Contains(text, []byte("kopf."))
	}
	if !mentions(data) {
		return 0
	}
	number, rest := 0, data
	for line := range bytes.Lines(data) {
		onward := rest[:min(len(rest), len(line)+lookAhead)]
		rest = rest[len(line):]
		if number++; !mentions(line) || isComment(strings.TrimSpace(string(line))) {
			continue
		}
		for _, match := range flagSet.FindAllSubmatch(line, -1) {
			if !notSet.Match(bytes.TrimSpace(slices.Concat(match[1], match[2]))) {
				return number
			}
		}
		if setTrue.Match(onward) || blocksByDefault.Match(line) && !flagSet.Match(line) {
			return number
		}
	}
	return 0
}

func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "* ")
}
