// Command dist builds a release archive for each OS/ARCH that it is given, and their checksums.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type release struct {
	out, version, ldflags string
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.out, "out", "dist", "the folder for the archives")
	flag.StringVar(&r.version, "version", "", "the version in the archives' names")
	flag.StringVar(&r.ldflags, "ldflags", "", "flags for the linker")
	flag.Parse()
	if err := r.build(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r release) build(platforms []string) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := r.archive(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(r.out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Println(filepath.Join(r.out, name))
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

func (r release) archive(platform string) (name string, archive []byte, err error) {
	system, architecture, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, errors.New("want OS/ARCH")
	}
	staging, err := os.MkdirTemp("", "ownerrbac-dist")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()

	compile := exec.CommandContext(context.Background(), "go", "build", "-ldflags", r.ldflags, "-o", staging, "./cmd/ownerrbac")
	compile.Env, compile.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	if err := os.CopyFS(filepath.Join(staging, "docs"), os.DirFS("docs")); err != nil {
		return "", nil, err
	}
	pack, extension := packTar, "tar.gz"
	if system == "windows" {
		pack, extension = packZip, "zip"
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(staging))
	return fmt.Sprintf("ownerrbac_%s_%s_%s.%s", cmp.Or(r.version, "devel"), system, architecture, extension), packed.Bytes(), err
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
