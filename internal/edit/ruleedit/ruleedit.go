// Package ruleedit adds RBAC rules to a YAML or JSON file, and keeps the rest of its bytes.
package ruleedit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/longlist"
)

// ErrUnsafe marks the error for a valid file that only a person can edit safely.
var ErrUnsafe = errors.New("cannot be edited safely")

const noPlace = "the file's layout leaves no place for another rule"

// Target names a list of rules in a file.
type Target struct {
	// Document is the Index of a document that yamldoc.Parse returns.
	Document int
	// Path holds the keys and decimal indexes that lead from the document to the
	// list, such as "rules". Its last key may be absent from the file.
	Path []string
	// ControllerGen is set for a project that uses it. A list in its form then
	// gets each rule where it would put it; any other gets them at the end.
	ControllerGen *controllergen.Project
	// Extend has verbs join a rule that differs in nothing else, where there is one.
	Extend bool
}

// Add returns the file with those of the rules added that the list does not
// grant yet. It proves that the result differs by these grants alone. Its errors
// are [model.InputError]s.
func Add(file string, data []byte, at Target, rules []rbacv1.PolicyRule) ([]byte, error) {
	codec := encodingOf(data)
	text, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, &model.InputError{Position: model.Position{File: file}, Cause: err}
	}
	folded := longlist.Fold(text)
	before, err := findList(file, folded.Text, at)
	if err != nil {
		return nil, err
	}
	additions := notGranted(longlist.Unfold(before.rules), rules)
	if len(additions) == 0 {
		return data, nil
	}
	if err := before.checkUnshared(); err != nil {
		return nil, err
	}
	edited := before.source.apply(before.plan(additions, at))
	if err := prove(before, edited, at, additions); err != nil {
		return nil, err
	}
	edited, intact := folded.Restore(edited)
	if !intact {
		return nil, unsafeAt(before.position, noPlace)
	}
	return codec.NewEncoder().Bytes(edited)
}

// encodingOf tells UTF-16, which PowerShell writes and kubectl reads, by its byte order mark.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return encoding.Nop
}

func notGranted(have, wanted []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	all := slices.Clone(have)
	for _, rule := range wanted {
		if !rbacrule.Covers(all, rule) {
			all = append(all, rule)
		}
	}
	return all[len(have):]
}

func unsafeAt(position model.Position, reason string) error {
	return &model.InputError{Position: position, Cause: fmt.Errorf("%w: %s", ErrUnsafe, reason)}
}
