package goload

import (
	"context"
	"os"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/project"

	"golang.org/x/mod/modfile"
)

// listingStep says what the go command is about to spend its time on.
func listingStep(ctx context.Context, p *project.Project) string {
	const listing = "listing Go packages"
	data, _ := p.ReadFile("go.mod") // The listing itself reports a go.mod that cannot be read.
	file, err := modfile.Parse("go.mod", data, nil)
	var env goEnvironment
	if err != nil || p.Exists("vendor/modules.txt") || goJSON(ctx, outside(), noWorkspace, &env, "env", "-json", "GOMODCACHE") != nil {
		return listing
	}
	for _, required := range file.Require {
		_, err := os.Stat(env.cacheFolder(required.Mod))
		replaced := slices.ContainsFunc(file.Replace, func(r *modfile.Replace) bool { return r.Old.Path == required.Mod.Path })
		if err != nil && !required.Indirect && !replaced {
			return listing + ", and downloading missing modules"
		}
	}
	return listing
}
