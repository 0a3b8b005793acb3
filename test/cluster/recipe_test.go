package cluster

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// The Go blocks of docs/verify.md become the fixture operator's own test suite.
func TestTheEnvtestRecipe(t *testing.T) {
	source, assets := copyOperator(t), t.TempDir()
	for _, name := range []string{"kube-apiserver", "etcd", "kubectl"} {
		testtool.Must(t, os.Symlink(testtool.Path(t, name), filepath.Join(assets, name)))
	}
	source.Env = append(source.Env, "KUBEBUILDER_ASSETS="+assets, "USE_EXISTING_CLUSTER=false")
	for _, block := range regexp.MustCompile("(?s)```go\n// (\\S+_test.go)\n(.*?)```").FindAllStringSubmatch(read(t, testtool.Root(), "docs/verify.md"), -1) {
		source.write(t, block[1], block[2])
	}
	suite := testtool.Shell{Dir: filepath.Join(source.Dir, "controller"), Env: source.Env}
	program := filepath.Join(t.TempDir(), "suite")
	suite.Run(t, "go", "test", "-vet=off", "-c", "-o", program)

	expectAnswer(t, errorOf(suite.Try(t, program)), testcluster.FinalizersRefusal)
	source.Run(t, testtool.Binary(t))
	if printed := suite.Run(t, program, "-test.v").Stdout; !strings.Contains(printed, "--- PASS") {
		t.Errorf("no test ran:\n%s", printed)
	}
}
