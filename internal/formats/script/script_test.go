package script_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	// Each command is "line dir: words", with words parted by commas.
	for _, test := range []struct{ file, text, want string }{
		{"a.sh", "# a\nA='x y'\nrun $A \"$A\" \\\n  ${B:-b} $C/c $(date) a\\ b # c\n", "4 .: date; 3 .: run,x,y,x y,b,…/c,…,a b"},
		{"a.sh", "a=(1 '2 3')\na+=(4)\nrun \"${a[@]}\"\n", "3 .: run,1,2 3,4"},
		{"a.sh", "cat >a 2>b <<E\nrun this\nE\n{ one; } >>c\n", "1 .: cat >a; 4 .: one; 4 .:  >c"},
		{"a.sh", "cd a &&\n one | two\nthree\n", "1 .: cd,a; 2 a: one; 2 a: |two; 3 .: three"},
		{"a.sh", "(cd a; one); cd /b; two\n", "1 .: cd,a; 1 a: one; 1 .: cd,/b; 1 .: two"},
		{"a.bash", "sh -ec 'cd a; one'\n", "1 .: sh,-ec,cd a; one; 1 .: cd,a; 1 a: one"},
		{"a.sh", "one caf\xe9\nfi\ntwo\n", "1 .: one,caf…"},
		{"op/Makefile", "a:\n\t@cd b && cd $(CURDIR)/c; \\\n\tX=1; one $$X $@\n", "2 op: cd,b; 2 op/b: cd,/⌂/op/c; 2 op/c: one,1,a"},
		{"Makefile", "define m\n\t@one $(1)\n\t-two $2\nendef\na:\n\t$(call m,x)\n", "6 .: one,x; 6 .: two"},
		{"justfile", "a:\n  @one {{ b }}\n", "1 .: a:; 2 .: one,…"},
		{"Taskfile.yml", "- '{{.A}} \"b c\"'\n", "1 .: …,b c"},
		{"Dockerfile", "ARG A=a\nRUN --mount=x one \\\n# b\n $A\ncmd [\"/$A\", \"b c\"]\n", "2 .: one,a; 5 .: CMD,/a,b c"},
	} {
		for _, text := range []string{test.text, "\uFEFF" + test.text, strings.ReplaceAll(test.text, "\n", "\r\n")} {
			set := script.Read(project.New(t.TempDir(), map[string][]byte{test.file: []byte(text)}))
			var got []string
			for _, c := range slices.Concat(set.Files[0].Lines()...) {
				words := strings.TrimSuffix(strings.Join(c.Words, ",")+" >"+c.Output, " >")
				if c.Piped {
					words = "|" + words
				}
				got = append(got, fmt.Sprintf("%d %s: %s", c.Position.Line, c.Dir, words))
			}
			if got := strings.Join(got, "; "); got != test.want {
				t.Errorf("%q:\n got %s\nwant %s", text, got, test.want)
			}
		}
	}
}

func TestHereDocuments(t *testing.T) {
	const code = "# caf\xe9 <<NOT\necho '<<NOR' $((1 << 2))\nif true; then\n  cat <<EOF | apply\nname: $NAME\nEOFS: 1\nEOF\nfi\ncat <<'END'\nlast\nEND\ncat <<EMPTY\nEMPTY\n"
	for _, ending := range []string{"\n", "\r\n"} {
		var got []string
		script.EachHereDocument([]byte(strings.ReplaceAll(code, "\n", ending)), func(line int, text []byte) {
			got = append(got, fmt.Sprint(line, " ", strings.ReplaceAll(string(text), ending, "|")))
		})
		if want := []string{"5 name: $NAME|EOFS: 1|", "10 last|"}; !slices.Equal(got, want) {
			t.Errorf("with %q: got %q, want %q", ending, got, want)
		}
	}
}
