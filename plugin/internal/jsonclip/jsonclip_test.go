package jsonclip_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ownerrbac/ownerrbac/plugin/internal/jsonclip"
)

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"", "short", "just six", `\`, `"`, `\"\\"`, "\x00\xff", strings.Repeat(`\"`, 100_000)} {
		f.Add(seed, uint16(8))
		f.Add(seed, uint16(7))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint16) {
		written, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		kept := written
		if len(written)-len(`""`) > int(limit) {
			kept = []byte("null")
		}
		document := func(value []byte) []byte { return []byte(`{"":[` + string(value) + `, 1,` + string(value) + `]}`) }
		whole, byByte := bytes.NewReader(document(written)), iotest.OneByteReader(bytes.NewReader(document(written)))
		for _, source := range []io.Reader{whole, byByte} {
			got, err := io.ReadAll(jsonclip.NewReader(source, int(limit)))
			if err != nil || !bytes.Equal(got, document(kept)) {
				t.Errorf("got %s, %v, want %s", got, err, document(kept))
			}
		}
	})
}

func TestStreamThatEndsInAStringDoesNotDecode(t *testing.T) {
	var texts []string
	err := json.NewDecoder(jsonclip.NewReader(strings.NewReader(`["whole", "cut`), 100)).Decode(&texts)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", texts, err)
	}
}
