package workload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

func TestMatches(t *testing.T) {
	t.Parallel()
	const own = "quay.io/acme/kiln-operator:1"
	programs := []model.Program{{Dir: "cmd/manager"}, {Dir: "cmd/webhook"}, {Dir: "cmd/audit-webhook"}}
	for identity, text := range map[string]string{
		"go.mod":               "module github.com/acme/kiln-operator\n",
		"cmd/manager/first.go": "package main\nimport _ \"github.com/acme/kiln-operator/cmd/manager\"\n",
	} {
		p := project.New(t.TempDir(), map[string][]byte{
			identity:     []byte(text),
			"Dockerfile": []byte("RUN go build -o /kiln ./cmd/manager\nENTRYPOINT [\"/kiln\"]\n"),
		})
		matcher := workload.NewMatcher(p, script.Read(p), programs, nil)
		for _, c := range []struct{ image, command, args, want string }{
			{"ko://github.com/acme/kiln-operator/cmd/webhook", "", "", "cmd/webhook [] its image is the program's import path"},
			{own, "/webhook", "--port 443", "cmd/webhook [] its command starts the program's binary"},
			{own, "", "agent --name x", "cmd/manager [agent] the program is the entry point of its image"},
			{own, "", "/kiln --v=2 hub start", "cmd/manager [hub start] its command starts the program's binary"},
			{own, "sh -c", "exec kiln agent", "cmd/manager [agent] its command starts the program's binary"},
			{own, "tini --", "/kiln hub", "cmd/manager [hub] its command starts the program's binary"},
			{"quay.io/acme/kiln-audit-webhook", "", "", "cmd/audit-webhook [] its image is named after the program"},
			{"example.org/other/thing", "/webhook", "", ""},
			{"kiln:3", "redis-server", "", ""},
		} {
			container := install.Container{Name: "main", Image: c.image, Command: strings.Fields(c.command), Args: strings.Fields(c.args)}
			if c.command == "sh -c" {
				container.Args = []string{c.args}
			}
			got := ""
			for _, match := range matcher.Matches(&install.Workload{Name: "pod", Containers: []install.Container{container}}) {
				subcommand := workload.ListSubcommandWords(matcher.ListInvocations(match.Program, container)[0])
				got += fmt.Sprint(match.Program.Dir, " ", subcommand, " ", match.Evidence)
			}
			if got != c.want {
				t.Errorf("with %s, %+v runs %q, want %q", identity, container, got, c.want)
			}
		}
	}
}
