package project

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// The limits of one project. Past them the root is rather a home folder, or a folder of many checkouts.
const (
	maxEntries = 100_000
	maxModules = 100
	maxSource  = 1 << 30
)

// treeSize is what a walk has met so far.
type treeSize struct {
	entries, modules int
	// source counts the bytes of Go and YAML that may be read.
	source int64
}

func walk(root string, disk fs.FS) ([]string, error) {
	var files []string
	var size treeSize
	err := fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			files = append(files, name)
		case name != "." && (isForeignFolder(entry.Name()) || isModuleCache(disk, name)):
			return fs.SkipDir
		}
		if limit := size.add(entry); limit != "" {
			return fmt.Errorf("%s was taken for the project's root, and holds more than %s\n"+
				"Run ownerrbac in the operator's own folder, or name that with -C", root, limit)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	return files, nil
}

// add counts an entry, and returns the limit that it passes, if any.
func (s *treeSize) add(entry fs.DirEntry) string {
	s.entries++
	switch extension := path.Ext(entry.Name()); {
	case entry.Name() == "go.mod":
		s.modules++
	case extension == ".go" || extension == ".yaml" || extension == ".yml":
		if info, err := entry.Info(); err == nil && info.Size() <= MaxFileSize {
			s.source += info.Size()
		}
	}
	switch {
	case s.entries > maxEntries:
		return fmt.Sprint(maxEntries, " files and folders")
	case s.modules > maxModules:
		return fmt.Sprint(maxModules, " Go modules")
	case s.source > maxSource:
		return fmt.Sprint(maxSource>>30, " GiB of Go and YAML")
	}
	return ""
}

// isModuleCache knows the go command's cache by its layout, since GOMODCACHE may have any name and may differ
// from run to run: its downloads are filed by host, where a package named cache/download would hold files.
func isModuleCache(disk fs.FS, folder string) bool {
	downloads, _ := fs.ReadDir(disk, folder+"/cache/download")
	return len(downloads) > 0 && !slices.ContainsFunc(downloads, func(host fs.DirEntry) bool {
		return !host.IsDir() || !strings.Contains(host.Name(), ".") && host.Name() != "sumdb"
	})
}

// isCachedModule reports whether a folder is named as the go command names a module's copy: name@v1.2.3.
func isCachedModule(name string) bool {
	_, version, _ := strings.Cut(name, "@")
	return version != "" && semver.Canonical(version) == strings.TrimSuffix(version, "+incompatible")
}
