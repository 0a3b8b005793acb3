package goload

import (
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// checkSyntax changes nothing of the universe, so it may run beside the analysis.
func (u *Universe) checkSyntax() error {
	var failures []error
	for _, pkg := range u.Searched {
		if !pkg.Local {
			continue
		}
		for _, file := range pkg.source.files {
			failures = append(failures, file.syntaxError())
		}
	}
	return errors.Join(failures...)
}

// SyntaxError returns the first error of each of the project's files that does not parse, and of each dependency's file
// in which the analysis has met one so far. No conclusion from the universe stands until it has returned nil.
func (u *Universe) SyntaxError() error {
	if u.requiresNewerGo() {
		// The finding names the cause, where a syntax error would blame valid source.
		return nil
	}
	failures := []error{u.syntaxError()}
	for _, file := range u.unparsedFiles {
		failures = append(failures, file.syntaxError())
	}
	return errors.Join(failures...)
}

func (u *Universe) recordParseFailure(file *File) {
	if file.Package.searched && !file.Package.Local && !slices.Contains(u.unparsedFiles, file) {
		u.unparsedFiles = append(u.unparsedFiles, file)
	}
}

func (f *File) syntaxError() error {
	_, err := parser.ParseFile(token.NewFileSet(), f.Name, f.Text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		first := list[0]
		at := model.Position{File: f.Name, Line: first.Pos.Line, Column: first.Pos.Column, External: !f.Package.Local}
		return &model.InputError{Position: at, Cause: errors.New(first.Msg)}
	}
	return err
}
