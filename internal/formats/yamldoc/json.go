package yamldoc

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// withYAMLEscapes respells the strings of a JSON file that hold an escape which
// the YAML parser lacks: a surrogate pair, or \/. Every value keeps its line and column.
func withYAMLEscapes(data []byte) []byte {
	lacked := func(text []byte) bool {
		return bytes.Contains(text, []byte(`\ud`)) || bytes.Contains(text, []byte(`\uD`)) || bytes.Contains(text, []byte(`\/`))
	}
	if !lacked(data) || !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		return data
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(data, func(quoted []byte) []byte {
		var value string
		if !lacked(quoted) || json.Unmarshal(quoted, &value) != nil {
			return quoted
		}
		respelled := strconv.Quote(value)
		if spare := utf8.RuneCount(quoted) - utf8.RuneCountInString(respelled); spare >= 0 {
			return []byte(respelled + strings.Repeat(" ", spare))
		}
		return quoted
	})
}
