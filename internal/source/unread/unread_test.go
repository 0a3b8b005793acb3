package unread_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/unread"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func search(t *testing.T, root string) []unread.File {
	t.Helper()
	files, err := unread.Files(project.New(root, nil), func(name string) bool { return strings.HasPrefix(name, "excluded") })
	testtool.Must(t, err)
	return files
}

func TestOnlyAFileThatSetsTheFlagIsNamed(t *testing.T) {
	// A line of 0 stands for no finding.
	for _, file := range []struct {
		name, text string
		line       int
	}{
		{"spawn.py", "import x\nV1OwnerReference(uid=uid, block_owner_deletion=True)", 2},
		{"variable.py", "ref = {'blockOwnerDeletion': blocking}", 1},
		{"item.py", "ref['blockOwnerDeletion'] = True", 1},
		{"kopf.py", "kopf.adopt(job)", 1},
		{"Builder.java", "b.withBlockOwnerDeletion(true)", 1},
		{"Map.java", `ref.put("blockOwnerDeletion", true);`, 1},
		{"main.rs", "block_owner_deletion: Some(true),", 1},
		{"wrapped.ts", "const a = 1\r\nconst ref = {blockOwnerDeletion:\r\n    true}\r\n", 2},
		{"patch.sh", `kubectl patch -p "{\"blockOwnerDeletion\":true}"`, 1},
		{"path.sh", `-p '[{"path": "/metadata/ownerReferences/0/blockOwnerDeletion", "value": true}]'`, 1},
		{"hook", "#!/bin/sh\ncat <<E\n  blockOwnerDeletion: $BLOCK\nE\n", 3},
		{"job.tmpl", "blockOwnerDeletion: {{ .Block }}", 1},

		{"off.py", "V1OwnerReference(block_owner_deletion=False, controller=True)\nkopf.adopt(job, block_owner_deletion=False)", 0},
		{"comment.py", "# block_owner_deletion=True", 0},
		{"client.py", "self._block_owner_deletion = block_owner_deletion", 0},
		{"types.ts", "blockOwnerDeletion?: boolean\nblockOwnerDeletion: boolean", 0},
		{"crd.yaml", "blockOwnerDeletion:\n  description: If true, the owner waits.\n  type: boolean\n", 0},
		{"schema.json", `{"blockOwnerDeletion":{"type":"boolean"}}`, 0},
		{"NOTES", "blockOwnerDeletion: true", 0},
		{"test/e2e.py", "kopf.adopt(job)", 0},
		{"excluded.py", "kopf.adopt(job)", 0},
	} {
		root := t.TempDir()
		name := filepath.Join(root, file.name)
		testtool.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		testtool.Must(t, os.WriteFile(name, []byte(file.text), 0o644))
		found := search(t, root)
		if len(found) != min(file.line, 1) || len(found) == 1 && found[0].Finding.Position.Line != file.line {
			t.Errorf("%s: got %+v, want line %d", file.name, found, file.line)
		}
	}
}

func TestAFilePastTheLimitIsNamed(t *testing.T) {
	root := t.TempDir()
	name := filepath.Join(root, "bundle.js")
	testtool.Must(t, os.WriteFile(name, nil, 0o644))
	testtool.Must(t, os.Truncate(name, project.MaxFileSize+1))
	if found := search(t, root); len(found) != 1 || !strings.Contains(found[0].Finding.Message, "32 MiB") {
		t.Errorf("got %+v", found)
	}
}
