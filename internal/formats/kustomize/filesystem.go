package kustomize

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/project"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

func (s *stage) relative(abs string) string {
	name, err := filepath.Rel(s.project.Root, abs)
	if err != nil {
		return abs
	}
	return filepath.ToSlash(name)
}

func (s *stage) isFolder(name string) bool {
	if info, err := os.Stat(s.project.Abs(name)); err == nil {
		return info.IsDir()
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.project.Overlay)), func(file string) bool { return project.Inside(path.Dir(file), name) })
}

// IsDir implements [filesys.FileSystem].
func (s *stage) IsDir(abs string) bool { return s.isFolder(s.relative(abs)) }

// Exists implements [filesys.FileSystem].
func (s *stage) Exists(abs string) bool { return s.project.Exists(s.relative(abs)) || s.IsDir(abs) }

// CleanedAbs implements [filesys.FileSystem].
func (s *stage) CleanedAbs(abs string) (filesys.ConfirmedDir, string, error) {
	abs = filepath.Clean(abs)
	switch {
	case s.IsDir(abs):
		return filesys.ConfirmedDir(abs), "", nil
	case s.Exists(abs):
		return filesys.ConfirmedDir(filepath.Dir(abs)), filepath.Base(abs), nil
	}
	return "", "", fmt.Errorf("%s: %w", s.relative(abs), fs.ErrNotExist)
}

// ReadFile implements [filesys.FileSystem].
func (s *stage) ReadFile(abs string) ([]byte, error) {
	name := s.relative(abs)
	data, staged := s.files[name]
	if !staged {
		var err error
		if data, err = s.project.ReadFile(name); err != nil {
			return nil, err
		}
	}
	if !IsFile(name) && namesURL(data) {
		return nil, fmt.Errorf("%s would have kustomize download a file", name)
	}
	return data, nil
}

var downloaded = regexp.MustCompile(`(?i)^([^=\s]*=)?https?:`)

// namesURL reports whether text configures a builtin plugin with a file to download.
func namesURL(text []byte) bool {
	if !bytes.Contains(text, []byte("builtin")) {
		return false
	}
	documents, _ := yamldoc.Parse("", text) // Text that is no YAML configures nothing.
	return slices.ContainsFunc(documents, func(document yamldoc.Document) bool {
		return document.APIVersion == "builtin" && holdsURL(document.Node)
	})
}

func holdsURL(node *yaml.Node) bool {
	if downloaded.MatchString(yamldoc.Text(node)) || slices.ContainsFunc(yamldoc.Items(node), holdsURL) {
		return true
	}
	return slices.ContainsFunc(yamldoc.Entries(node), func(entry yamldoc.Entry) bool {
		return !slices.Contains([]string{"literals", "annotations", "metadata"}, entry.Key.Value) && holdsURL(entry.Value)
	})
}
