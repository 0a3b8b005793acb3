package cluster

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	roleinstall "github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var (
	seed         = flag.Uint64("seed", 1, "seeds the roles, bindings and requests of the differential test")
	requestCount = flag.Int("requests", 1000, "the number of requests that the differential test sends")
)

const requestsPerPolicy = 50

// TestAuthorizerAgreesWithTheServer draws roles, bindings and requests, and sends each request to kube-apiserver as a dry run.
func TestAuthorizerAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	cluster, catalog := testcluster.Start(t), kinds.New()
	for _, namespace := range sharedNamespaces {
		testtool.Must(t, cluster.Admin.Client.Create(t.Context(), &corev1.Namespace{Name: namespace}))
	}
	type outcome struct {
		category  string
		isAllowed bool
	}
	counts := map[outcome]int{}
	for index := range max(1, *requestCount/requestsPerPolicy) {
		policy := drawPolicy(rand.New(rand.NewPCG(*seed, uint64(index))), index)
		identity, account := policy.apply(t, cluster), policy.parseAccount(t)
		httpClient, err := rest.HTTPClientFor(identity.Config)
		testtool.Must(t, err)
		for range requestsPerPolicy {
			drawn := policy.drawRequest()
			isAllowed, response := sendRequest(t, httpClient, identity.Config.Host, drawn)
			counts[outcome{drawn.category, isAllowed}]++
			decision := authorizeRequests(account, catalog, drawn.modelled)
			if decision == rbacrule.Unknown || (decision == rbacrule.Granted) != isAllowed {
				t.Fatalf("seed %d, policy %d: %s %s %v is %s, but the server answers %s\n%s",
					*seed, index, drawn.method, drawn.path, drawn.body, decision, response, policy.formatManifest(t))
			}
		}
	}
	for _, category := range []string{resourceCategory, urlCategory, roleCategory, bindingCategory} {
		allowed, refused := counts[outcome{category, true}], counts[outcome{category, false}]
		t.Logf("%s: %d allowed, %d refused", category, allowed, refused)
		if min(allowed, refused)*10 <= allowed+refused {
			t.Errorf("%s: one outcome has less than a tenth of the requests", category)
		}
	}
}

// authorizeRequests returns the least permissive decision on the needs that requests have.
func authorizeRequests(account *roleinstall.Account, catalog *kinds.Catalog, requests []model.Request) rbacrule.Decision {
	derived, _ := needs.Derive(model.Source{Requests: requests}, catalog, needs.Options{Whole: true})
	decision := rbacrule.Granted
	for _, need := range derived {
		for _, exact := range needs.SplitExact(need) {
			required := []model.Need{exact}
			if exact.Binding != nil {
				candidates := account.Install.ResolveRoleReference(exact.Kind.Kind, exact.Binding.Name, exact.Namespace)
				required = needs.ResolveBinding(exact, candidates, account.GetAuthorizer().Authorize).Required
			}
			for _, one := range required {
				decision = min(decision, account.GetAuthorizer().AuthorizeNeed(one).Decision)
			}
		}
	}
	return decision
}

// sendRequest reports whether the server authorizes drawn. A request without a body may fail later, as a bad request or not found.
func sendRequest(t *testing.T, httpClient *http.Client, host string, drawn drawnRequest) (isAllowed bool, status string) {
	t.Helper()
	var body []byte
	var err error
	if drawn.body != nil {
		body, err = json.Marshal(drawn.body)
		testtool.Must(t, err)
	}
	request, err := http.NewRequestWithContext(t.Context(), drawn.method, strings.TrimSuffix(host, "/")+drawn.path, bytes.NewReader(body))
	testtool.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient.Do(request)
	testtool.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode < http.StatusBadRequest {
		return true, response.Status
	}
	message, _ := io.ReadAll(response.Body)
	isForbidden := response.StatusCode == http.StatusForbidden
	if !isForbidden && (drawn.body != nil || response.StatusCode == http.StatusUnauthorized) {
		t.Fatalf("%s %s: %s", drawn.method, drawn.path, message)
	}
	return !isForbidden, string(message)
}

// apply creates the policy's objects, and waits until the server's authorizer has the last one of each kind.
func (p *drawnPolicy) apply(t *testing.T, cluster *testcluster.Cluster) testcluster.Identity {
	t.Helper()
	cluster.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+p.namespace+"}}\n---\n"+p.formatManifest(t))
	identity := cluster.ServiceAccount(t, p.namespace, accountName)
	for _, resource := range []string{"cluster", "namespace"} {
		sentinel := authorizationv1.ResourceAttributes{Namespace: p.namespace, Group: "sentinel", Resource: resource, Verb: "get"}
		identity.WaitForAccess(t, sentinel, true)
	}
	return identity
}

func (p *drawnPolicy) formatManifest(t *testing.T) (manifest string) {
	t.Helper()
	for _, object := range p.objects {
		document, err := yaml.Marshal(object)
		testtool.Must(t, err)
		manifest += "---\n" + string(document)
	}
	return manifest
}

func (p *drawnPolicy) parseAccount(t *testing.T) *roleinstall.Account {
	t.Helper()
	objects, err := roleinstall.ParseManifest("policy.yaml", []byte(p.formatManifest(t)))
	testtool.Must(t, err)
	objects.Workloads = []*roleinstall.Workload{{Namespace: p.namespace, Account: accountName}}
	return (&roleinstall.Install{Objects: objects}).Accounts()[0]
}
