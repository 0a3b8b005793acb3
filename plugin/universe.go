package plugin

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// maxHeldSize is the size of the largest file that is taken from the host. Larger ones are read from disk.
const maxHeldSize = 4 << 20

// universe is the project as the host sees it: the working folder, and the files that differ from it.
type universe struct {
	disk    *project.Project
	changed map[string][]byte
	// config is the PROJECT file that the host saves after the plugins have run.
	config []byte
}

func newUniverse() (*universe, error) {
	working, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// The go command reports paths with links resolved.
	root, err := filepath.EvalSymlinks(working)
	return &universe{disk: project.New(root, nil), changed: map[string][]byte{}}, err
}

// matters leaves out the bulk of what a host sends: the repository and downloaded tools.
func matters(name string) bool {
	return fs.ValidPath(name) && !project.IsForeign(name) && !strings.HasPrefix(name, "bin/")
}

func (u *universe) add(name string, content []byte) {
	if !matters(name) || bytes.IndexByte(content, 0) >= 0 {
		return
	}
	onDisk, err := u.disk.ReadFile(name)
	// JSON cannot carry text that is not UTF-8, so the disk has the only true copy of that.
	if err != nil || (!bytes.Equal(onDisk, content) && utf8.Valid(onDisk)) {
		u.changed[name] = content
	}
}

func (u *universe) project() *project.Project {
	if len(u.config) > 0 {
		u.changed["PROJECT"] = u.config
	}
	return project.New(u.disk.Root, u.changed)
}
