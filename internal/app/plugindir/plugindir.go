// Package plugindir puts the program where kubebuilder looks for the external plugin ownerrbac/v1.
package plugindir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/edit/write"
)

const (
	name    = "ownerrbac"
	version = "v1"
)

// Holds reports whether a program's path is that of the plugin. kubebuilder
// passes no arguments, so the path is the only sign of its call.
func Holds(program string) bool {
	directory := filepath.Dir(program)
	return isPluginName(filepath.Base(program)) && filepath.Base(directory) == version && filepath.Base(filepath.Dir(directory)) == name
}

// kubebuilder ignores all that follows the first dot.
func isPluginName(file string) bool {
	stem, _, _ := strings.Cut(file, ".")
	return stem == name
}

// root is the one folder that kubebuilder searches.
func root() (string, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return "", fmt.Errorf("kubebuilder loads no external plugin on %s", runtime.GOOS)
	}
	if chosen := os.Getenv("EXTERNAL_PLUGINS_PATH"); chosen != "" {
		return chosen, nil
	}
	// os.UserConfigDir heeds XDG_CONFIG_HOME only on Linux, kubebuilder also on macOS.
	config := os.Getenv("XDG_CONFIG_HOME")
	var err error
	if config == "" {
		config, err = os.UserConfigDir()
	}
	return filepath.Join(config, "kubebuilder", "plugins"), err
}

// Install copies a program into place and returns the copy's path. A link
// would dangle once the go command cleared its cache or the archive was moved.
func Install(program string) (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	directory := filepath.Join(top, name, version)
	if err := checkDiscoverable(directory); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	// A temporary file beside the plugin would break kubebuilder, which ignores files one level up.
	return filepath.Join(directory, name), write.InstallExecutable(filepath.Join(top, name), filepath.Join(version, name), content)
}

func checkDiscoverable(directory string) error {
	for _, level := range []string{filepath.Dir(directory), directory} {
		if _, err := os.Readlink(level); err == nil {
			return fmt.Errorf("%s: kubebuilder does not follow a link to a folder; replace it with a real one", level)
		}
	}
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if file := entry.Name(); file != name && (isPluginName(file) || strings.HasPrefix(file, ".")) {
			return fmt.Errorf("%s: kubebuilder cannot load the plugin with this file beside it; move it away",
				filepath.Join(directory, file))
		}
	}
	return err
}

// Uninstall removes the plugin, and its folders if that empties them. It
// returns the plugin's path, and whether it was there.
func Uninstall() (installed string, removed bool, err error) {
	top, err := root()
	if err != nil {
		return "", false, err
	}
	installed = filepath.Join(top, name, version, name)
	if err := write.RemoveFile(top, filepath.Join(name, version, name)); errors.Is(err, fs.ErrNotExist) {
		return installed, false, nil
	} else if err != nil {
		return installed, false, err
	}
	return installed, true, nil
}
