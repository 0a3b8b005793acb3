package ownerscan_test

import (
	"errors"
	"flag"
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var mutants = flag.Uint64("mutants", 8, "how many damaged copies of the fixture to scan")

// swapNames puts other names of the same file in the place of some, which keeps the syntax and breaks the types.
func swapNames(source string, random *rand.Rand) string {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	tokens.Init(file, []byte(source), nil, 0)
	var offsets []int
	var names []string
	for pos, kind, text := tokens.Scan(); kind != token.EOF; pos, kind, text = tokens.Scan() {
		if kind == token.IDENT {
			offsets, names = append(offsets, file.Offset(pos)), append(names, text)
		}
	}
	// The first name is the package's.
	for i := len(names) - 1; i > 0; i-- {
		if random.IntN(25) == 0 {
			source = source[:offsets[i]] + names[random.IntN(len(names))] + source[offsets[i]+len(names[i]):]
		}
	}
	return source
}

func insertPunctuation(source string, random *rand.Rand) string {
	for range 3 {
		at := random.IntN(len(source))
		source = source[:at] + string("(){}[],\"`"[random.IntN(9)]) + source[at:]
	}
	return source
}

// damagedIdioms returns a copy of the fixture in which every file is damaged, but those that are spared.
func damagedIdioms(t *testing.T, seed uint64, damage func(string, *rand.Rand) string, spared ...string) string {
	t.Helper()
	dir := idioms(t)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.go"))
	testtool.Must(t, err)
	random := rand.New(rand.NewPCG(seed, 0))
	for _, name := range files {
		if !slices.Contains(spared, filepath.Base(name)) {
			writeFile(t, name, damage(readFile(t, name), random))
		}
	}
	return dir
}

func TestBrokenSyntaxIsAnErrorNotACrash(t *testing.T) {
	for seed := range *mutants {
		dir := damagedIdioms(t, seed, insertPunctuation)
		if _, err := scan(t, dir, goload.Options{}); !errors.As(err, new(*model.InputError)) {
			t.Fatalf("seed %d: got %v", seed, err)
		}
	}
}

// Type errors in some packages neither stop the scan nor hide what an untouched one says.
func TestDamagedSource(t *testing.T) {
	for seed := range *mutants {
		dir := damagedIdioms(t, seed, swapNames, "dotted.go", "setters.go", "types.go")
		source, err := scan(t, dir, goload.Options{})
		if err != nil || !slices.Contains(results(source), "dotted/dotted.go:9 apps/Deployment") {
			t.Fatalf("seed %d: %v, %v", seed, err, results(source))
		}
		// With no go.mod, every dependency is missing.
		testtool.Must(t, os.Remove(filepath.Join(dir, "go.mod")))
		source, err = scan(t, dir, goload.Options{})
		if err != nil || !slices.Contains(results(source), "setters/setters.go:17 Widget") {
			t.Fatalf("seed %d, with no go.mod: %v, %v", seed, err, results(source))
		}
	}
}
