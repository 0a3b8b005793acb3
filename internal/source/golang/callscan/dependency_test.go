package callscan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const sharedDependency = `-- kit/go.mod --
module example.com/kit

go 1.27
-- kit/kit.go --
package kit

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

type Kit struct{ Client kubernetes.Interface }

func (k Kit) ListNodes() { _, _ = k.Client.CoreV1().Nodes().List(context.TODO(), metav1.ListOptions{}) }

func (k Kit) ListSecrets() { _, _ = k.Client.CoreV1().Secrets("").List(context.TODO(), metav1.ListOptions{}) }

func (k Kit) Delete(name string) { _ = k.Client.CoreV1().Pods("").Delete(context.TODO(), name, metav1.DeleteOptions{}) }

func (k Kit) NewWatcher() cache.WatcherWithContext { return watcher{k.Client} }

type watcher struct{ client kubernetes.Interface }

func (w watcher) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return w.client.CoreV1().Pods("").Watch(ctx, options)
}
-- project/cmd/first/main.go --
package main

import "example.com/kit"

func main() {
	kit.Kit{}.ListNodes()
	kit.Kit{}.ListSecrets()
}
-- project/cmd/second/main.go --
package main

import (
	"context"

	"example.com/kit"
	watchtools "k8s.io/client-go/tools/watch"
)

func main() {
	kit.Kit{}.ListNodes()
	_, _ = watchtools.NewRetryWatcherWithContext(context.TODO(), "1", kit.Kit{}.NewWatcher())
}
`

func TestDependencyIsReachablePerProgramAndMethod(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(sharedDependency)))
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(directory, files))
	root := filepath.Join(directory, "project")
	testtool.WriteModule(t, root, "module example.com/program\nrequire example.com/kit v0.0.0\nreplace example.com/kit => ../kit\n")
	universe, err := goload.Load(t.Context(), project.New(root, nil), goload.Options{})
	testtool.Must(t, err)
	source, err := callscan.Scan(kubeapi.New(universe))
	testtool.Must(t, err)
	var entries []string
	for _, request := range source.Requests {
		for _, program := range request.Programs {
			entries = append(entries, fmt.Sprintf("%s %s:%s", program.Dir, request.Verbs[0], request.Kind.Kind))
		}
	}
	expected := []string{"cmd/first list:Node", "cmd/first list:Secret", "cmd/second list:Node", "cmd/second watch:Pod"}
	testtool.SameEntries(t, entries, expected)
}
