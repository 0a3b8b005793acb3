package project

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestATreePastALimitIsRefusedByName(t *testing.T) {
	large := make([]byte, MaxFileSize)
	for _, limit := range []struct {
		named, pattern string
		most           int
		data           []byte
	}{
		{"100000 files and folders", "%d.txt", maxEntries - 1, nil},
		{"100 Go modules", "%d/go.mod", maxModules, nil},
		{"1 GiB of Go and YAML", "%d.yaml", maxSource / MaxFileSize, large},
	} {
		disk := fstest.MapFS{}
		for i := range limit.most {
			disk[fmt.Sprintf(limit.pattern, i)] = &fstest.MapFile{Data: limit.data}
		}
		if files, err := walk("/home/me", disk); err != nil || len(files) != limit.most {
			t.Errorf("at %s: %d files, %v", limit.named, len(files), err)
		}
		disk[fmt.Sprintf(limit.pattern, limit.most)] = &fstest.MapFile{Data: limit.data}
		_, err := walk("/home/me", disk)
		if err == nil || !strings.HasPrefix(err.Error(), "/home/me ") || !strings.Contains(err.Error(), limit.named) {
			t.Errorf("past %s: %v", limit.named, err)
		}
	}
}
