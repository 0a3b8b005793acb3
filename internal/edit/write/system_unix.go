//go:build unix

package write

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// lockFor locks the project's folder itself, which leaves no file behind.
func lockFor(root string) *flock.Flock { return flock.New(root, flock.SetFlag(os.O_RDONLY)) }

// keepOwner matters when root, in a container, edits a user's checkout. Others may not give files away.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
