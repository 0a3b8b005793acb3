// Package longlist keeps very long lists of rules out of the YAML parser and kustomize, which need a hundred bytes of
// memory for each byte of text, several times over. Each piece of such a list is read once, and one rule stands in for it.
package longlist

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

const (
	// Kept is how many rules at the start of a list are never folded.
	Kept = 1000
	// rulesPerPiece is fixed, so that an addition at the end changes no piece.
	rulesPerPiece = 250
	standInPrefix = "ownerrbac-folded-"
)

// pieces holds the rules of each piece that has been read, by the group of its stand-in.
var pieces sync.Map

// Folded is a text with stand-ins.
type Folded struct {
	Text []byte
	// swaps pairs each stand-in with the text that it replaces.
	swaps []string
}

var rulesKey = regexp.MustCompile(`^([ -]*)rules: *(#.*)?\s*$`)

// Fold replaces the middle of each long list of rules in block style. The lines after it keep their numbers.
func Fold(text []byte) Folded {
	if bytes.Count(text, []byte("- ")) <= Kept+rulesPerPiece {
		return Folded{Text: text}
	}
	var f Folded
	done := 0
	for _, starts := range itemStarts(text) {
		for i := Kept; i+rulesPerPiece < len(starts); i += rulesPerPiece {
			piece := text[starts[i]:starts[i+rulesPerPiece]]
			if standIn := standInFor(piece); standIn != "" {
				f.Text, done = append(append(f.Text, text[done:starts[i]]...), standIn...), starts[i+rulesPerPiece]
				f.swaps = append(f.swaps, standIn, string(piece))
			}
		}
	}
	f.Text = append(f.Text, text[done:]...)
	return f
}

// itemStarts returns, for each list under a key "rules", the offsets of the lines that start its items.
func itemStarts(text []byte) (lists [][]int) {
	var dash []byte
	inList, offset := false, 0
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent, isItem := len(line)-len(content), bytes.HasPrefix(content, []byte("- "))
		switch {
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
		case inList && isItem && (dash == nil || bytes.HasPrefix(line, dash)):
			dash, lists[len(lists)-1] = line[:indent+len("- ")], append(lists[len(lists)-1], offset)
		case inList && dash != nil && indent >= len(dash):
		default:
			if dash, inList = nil, bytes.Contains(line, []byte("rules:")) && rulesKey.Match(line); inList {
				lists = append(lists, nil)
			}
		}
		offset += len(line)
	}
	return lists
}

// standInFor returns "" for a piece that is no list of rules by itself, or that the rest of its file may depend on.
func standInFor(piece []byte) string {
	if bytes.Contains(piece, []byte("&")) || bytes.Contains(piece, []byte("+kubebuilder:scaffold")) {
		return ""
	}
	group := fmt.Sprintf("%s%x", standInPrefix, sha256.Sum256(piece))
	if _, known := pieces.Load(group); !known {
		var rules []rbacv1.PolicyRule
		documents, err := yamldoc.Parse("", piece)
		if err != nil || len(documents) != 1 || documents[0].Decode(&rules) != nil {
			return ""
		}
		pieces.Store(group, rules)
	}
	indent := piece[:bytes.IndexByte(piece, '-')]
	return fmt.Sprintf("%s- {apiGroups: [%s]}%s", indent, group, strings.Repeat("\n", bytes.Count(piece, []byte("\n"))))
}

// Restore puts the pieces back into an edited copy of the text. It reports false if the edit has touched a stand-in.
func (f Folded) Restore(edited []byte) ([]byte, bool) {
	var restored []byte
	for i := 0; i < len(f.swaps); i += 2 {
		before, after, found := bytes.Cut(edited, []byte(f.swaps[i]))
		if !found {
			return nil, false
		}
		restored, edited = append(append(restored, before...), f.swaps[i+1]...), after
	}
	return append(restored, edited...), true
}

func isStandIn(rule rbacv1.PolicyRule) bool {
	return len(rule.APIGroups) == 1 && strings.HasPrefix(rule.APIGroups[0], standInPrefix)
}

// Unfold replaces each stand-in among some rules by those of its piece.
func Unfold(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	if !slices.ContainsFunc(rules, isStandIn) {
		return rules
	}
	parts := make([][]rbacv1.PolicyRule, len(rules))
	for i, rule := range rules {
		parts[i] = rules[i : i+1]
		if piece, ok := pieces.Load(strings.Join(rule.APIGroups, ",")); ok {
			parts[i] = piece.([]rbacv1.PolicyRule)
		}
	}
	return slices.Concat(parts...)
}
