package cli_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ownerrbac/ownerrbac/internal/app/cli"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var updateScripts = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ownerrbac": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the user stories in testdata/scripts.
func TestScripts(t *testing.T) {
	goEnv := []string{"GOMODCACHE", "GOCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS"}
	values := strings.Split(testtool.Shell{}.Run(t, "go", append([]string{"env"}, goEnv...)...).Stdout, "\n")
	testscript.Run(t, testscript.Params{
		Dir:                 testtool.Fixture("scripts"),
		UpdateScripts:       *updateScripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for i, name := range goEnv {
				env.Setenv(name, values[i])
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"example": copyExample, "exits": exits, "replace": replace, "hasfields": hasFields,
		},
	})
}

// copyExample, as `example`, copies the example operator to $WORK/operator and goes there.
func copyExample(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.CopyFS(ts.MkAbs("operator"), os.DirFS(exampleDir())))
	ts.Check(ts.Chdir("operator"))
}

func exampleDir() string {
	return filepath.Join(testtool.Root(), "examples", "backup-operator")
}

// exits, as `exits STATUS PROGRAM ARGS...`, is exec for a program that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// replace, as `replace FILE OLD NEW`, changes the first OLD. In NEW, \n is a line break.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+strings.ReplaceAll(args[2], `\n`, "\n")+after), 0o644))
}

// hasFields, as `hasfields WANT GOT`, demands that each field of one JSON file is in the other, with its type.
func hasFields(ts *testscript.TestScript, _ bool, args []string) {
	var fields [2]map[string]bool
	for i := range fields {
		var document any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[i])), &document))
		fields[i] = map[string]bool{}
		listFields("", document, fields[i])
	}
	for field := range fields[0] {
		if !fields[1][field] {
			ts.Fatalf("%s lacks %s", args[1], field)
		}
	}
}

func listFields(path string, value any, into map[string]bool) {
	into[fmt.Sprintf("%s (%T)", path, value)] = true
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			listFields(path+"."+key, member, into)
		}
	case []any:
		for _, element := range value {
			listFields(path+"[]", element, into)
		}
	}
}
