package yamldoc

import (
	"maps"
	"testing"
)

func TestSplit(t *testing.T) {
	got := map[int]string{}
	for line, document := range Split([]byte("---\na: ---\n  ---\n---b: {{\r\n--- # c\nc: ---")) {
		got[line] = string(document)
	}
	if want := map[int]string{1: "\na: ---\n  ---\n", 4: "b: {{\r\n", 5: " # c\nc: ---"}; !maps.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
