package write

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockFor locks one file for all of the user's projects: Windows cannot lock a folder.
func lockFor(string) *flock.Flock { return flock.New(filepath.Join(os.TempDir(), "ownerrbac.lock")) }

// keepOwner has nothing to do: a new file inherits its folder's access rights.
func keepOwner(*os.File, fs.FileInfo) {}
