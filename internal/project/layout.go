package project

import (
	"slices"
	"strings"
)

// DefaultOverlay is the kustomization that a scaffolded project deploys.
const DefaultOverlay = "config/default"

// Side is a set of reasons why a folder serves the developers and not the cluster.
type Side uint8

// The kinds of side folders.
const (
	Tests Side = 1 << iota
	Tools
	Docs
	ThirdParty

	AnySide = Tests | Tools | Docs | ThirdParty
)

var sideFolders = map[string]Side{
	"test": Tests, "tests": Tests, "e2e": Tests, "e2e-tests": Tests, "fixtures": Tests,
	"hack": Tools,
	"docs": Docs, "example": Docs, "examples": Docs,
	"third_party": ThirdParty, "third-party": ThirdParty,
}

// Holds reports whether a path is, or lies in, a side folder of one of these kinds.
func (s Side) Holds(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool { return sideFolders[folder]&s != 0 })
}

// IsForeign reports whether a file lies in a folder that [Project.Files] leaves out.
func IsForeign(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(parts[:len(parts)-1], isForeignFolder)
}

func isForeignFolder(name string) bool {
	return strings.HasPrefix(name, ".") || name == "vendor" || name == "node_modules" || name == "testdata" ||
		isCachedModule(name)
}
