package helm_test

import (
	"cmp"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

var resourcePath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/[^/]+)?/([^/]+)(/[^/]+)?$`)

// recorder stands between the operator and the test's API server, and notes
// each request as "resource verb".
type recorder struct {
	kubeconfig string

	mutex         sync.Mutex
	used, refused map[string]bool
}

func newRecorder(t *testing.T, as testcluster.Identity) *recorder {
	t.Helper()
	r := &recorder{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), used: map[string]bool{}, refused: map[string]bool{}}
	target, err := url.Parse(as.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse, proxy.ErrorLog = r.note, log.New(io.Discard, "", 0)
	if proxy.Transport, err = rest.TransportFor(as.Config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test"}},
		CurrentContext: "test",
	}, r.kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *recorder) note(response *http.Response) error {
	request := response.Request
	match := resourcePath.FindStringSubmatch(request.URL.Path)
	if match == nil {
		return nil
	}
	read := "get"
	if request.URL.Query().Has("watch") {
		read = "watch"
	} else if match[2] == "" {
		read = "list"
	}
	writes := map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}
	access := match[1] + " " + cmp.Or(writes[request.Method], read)

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.used[access] = true
	if response.StatusCode == http.StatusForbidden {
		r.refused[access] = true
	}
	return nil
}

func (r *recorder) requests() (used, refused []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Sorted(maps.Keys(r.used)), slices.Sorted(maps.Keys(r.refused))
}
