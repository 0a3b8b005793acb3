package pipeline

import (
	"fmt"
	"go/build"
	"path/filepath"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// patternsFromRoot rewrites the patterns that are folders so that they start at the root.
func patternsFromRoot(p *project.Project, options Options) ([]string, error) {
	var patterns []string
	for _, pattern := range options.Patterns {
		if build.IsLocalImport(filepath.ToSlash(pattern)) || filepath.IsAbs(pattern) {
			name, err := fromRoot(p, options.Dir, pattern)
			if err != nil {
				return nil, err
			}
			pattern = strings.TrimSuffix("./"+name, "/.")
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// rolesFromRoot also takes a path that starts at the root already, as a go:generate line may give it.
func rolesFromRoot(p *project.Project, options Options) ([]string, error) {
	var roles []string
	for _, role := range options.Roles {
		file, _, _ := strings.Cut(role, "#")
		if file == "" {
			return nil, fmt.Errorf("the role %q names no file", role)
		}
		name, err := fromRoot(p, options.Dir, file)
		if err != nil {
			return nil, err
		}
		if given := filepath.ToSlash(filepath.Clean(file)); !p.Exists(name) && p.Exists(given) {
			name = given
		}
		roles = append(roles, name+strings.TrimPrefix(role, file))
	}
	return roles, nil
}

func fromRoot(p *project.Project, dir, name string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// The root has its links resolved; a name may reach it through one.
	resolved, err := filepath.EvalSymlinks(start)
	if err != nil {
		return "", err
	}
	relative := name
	if filepath.IsAbs(name) {
		if within, err := filepath.Rel(p.Root, name); err == nil && filepath.IsLocal(within) {
			return filepath.ToSlash(within), nil
		}
		if relative, err = filepath.Rel(start, name); err != nil {
			return "", err
		}
	}
	within, err := filepath.Rel(p.Root, filepath.Join(resolved, relative))
	if err != nil || !filepath.IsLocal(within) {
		return "", fmt.Errorf("%s is outside the project, %s", name, p.Root)
	}
	return filepath.ToSlash(within), nil
}
