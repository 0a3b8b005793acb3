package goload

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"
)

// keepFromWriting has the go command leave the project alone. Under -mod=mod it would complete go.mod and go.sum,
// and in a workspace it completes go.work.sum whatever the flags.
func keepFromWriting(config *packages.Config) (cleanUp func(), err error) {
	// Only the go command knows what `go env -w` has set.
	var env goEnvironment
	if err := goJSON(config.Context, config.Dir, nil, &env, "env", "-json", "GOFLAGS", "GOWORK"); err != nil {
		return nil, err
	}
	for flag := range strings.FieldsSeq(env.GOFLAGS) {
		if strings.Trim(flag, `-"'`) == "mod=mod" {
			config.BuildFlags = append(config.BuildFlags, "-mod=readonly")
		}
	}
	// A vendored workspace needs no sums, and could not be moved.
	_, unvendored := os.Stat(filepath.Join(filepath.Dir(env.GOWORK), "vendor", "modules.txt"))
	if !filepath.IsAbs(env.GOWORK) || unvendored == nil {
		return func() {}, nil
	}
	scratch, err := os.MkdirTemp("", "ownerrbac")
	if err != nil {
		return nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(scratch) }
	copied := filepath.Join(scratch, "go.work")
	if err := copyWorkspace(env.GOWORK, copied); err != nil {
		cleanUp()
		return nil, err
	}
	config.Env = append(config.Env, "GOWORK="+copied)
	return cleanUp, nil
}

// copyWorkspace copies a go.work file with its folders made absolute, and its sums.
func copyWorkspace(from, to string) error {
	data, err := os.ReadFile(from) //nolint:gosec // The user's workspace.
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(filepath.Base(from), data, nil)
	if err != nil {
		return err
	}
	anchor := func(line *modfile.Line, folder string) {
		if !filepath.IsAbs(folder) {
			line.Token[len(line.Token)-1] = modfile.AutoQuote(filepath.Join(filepath.Dir(from), folder))
		}
	}
	for _, use := range work.Use {
		anchor(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			anchor(replace.Syntax, replace.New.Path)
		}
	}
	sums, _ := os.ReadFile(from + ".sum") //nolint:gosec // There need be none.
	return errors.Join(os.WriteFile(to, modfile.Format(work.Syntax), 0o600), os.WriteFile(to+".sum", sums, 0o600))
}
