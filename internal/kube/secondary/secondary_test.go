package secondary_test

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/secondary"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// parseRequest reads "VERB RESOURCE[/SUBRESOURCE][.GROUP]". A resource that starts with a capital letter is a kind.
func parseRequest(text string) model.Request {
	verb, target, _ := strings.Cut(text, " ")
	resource, group, _ := strings.Cut(target, ".")
	request := model.Request{Verbs: []string{verb}, Kind: schema.GroupVersionKind{Group: group}}
	request.Resource, request.Subresource, _ = strings.Cut(resource, "/")
	if request.Resource != strings.ToLower(request.Resource) {
		request.Kind.Kind, request.Resource = request.Resource, ""
	}
	return request
}

// formatRequests appends "?" to a request that depends on content or has a condition, and its alternatives after "|".
func formatRequests(requests []model.Request) (entries []string) {
	for _, request := range requests {
		entry := strings.Join(request.Verbs, ",") + " " + path.Join(cmp.Or(request.Resource, request.Kind.Kind), request.Subresource)
		if len(request.Names) > 0 {
			entry += "=" + strings.Join(request.Names, ",")
		}
		if request.ContentDependent || request.Condition != "" {
			entry += "?"
		}
		entries = append(entries, strings.Join(append([]string{entry}, formatRequests(request.Alternatives)...), "|"))
	}
	return entries
}

func TestDerive(t *testing.T) {
	for request, expected := range map[string][]string{
		"update Lease.coordination.k8s.io":  {"create Lease?"},
		"update leases.coordination.k8s.io": {"create leases?"},
		"patch leases.coordination.k8s.io":  nil,
		"update leases.example.com":         nil,
		"update services/status":            nil,
		"update configmaps":                 nil,
		"get pods/exec":                     {"create pods/exec"},
		"get pods/log":                      nil,

		"update certificatesigningrequests/approval.certificates.k8s.io": {"approve signers"},
		"patch certificatesigningrequests/status.certificates.k8s.io":    {"sign signers"},
		"patch resourceclaims/status.resource.k8s.io": {
			"patch resourceclaims/binding?", "associated-node:patch resourceclaims/driver?|arbitrary-node:patch resourceclaims/driver",
		},
		"update Route.route.openshift.io": {"create routes/custom-host?", "update routes/custom-host?"},
		"create buildconfigs/instantiate.build.openshift.io": {
			"create builds/docker?", "create builds/source?", "create builds/jenkinspipeline?", "create builds/optimizeddocker?",
			"create builds/custom?",
		},
	} {
		if actual := formatRequests(secondary.Derive(parseRequest(request))); !slices.Equal(actual, expected) {
			t.Errorf("Derive(%s) = %q, expected %q", request, actual, expected)
		}
	}
}

func TestDeriveFromContent(t *testing.T) {
	const route, bundle = "create routes.route.openshift.io", "create clustertrustbundles.certificates.k8s.io"
	for _, test := range []struct {
		request, path string
		field         secondary.Field
		expected      []string
	}{
		{route, "spec.host", secondary.Field{Values: []model.NamePattern{"a.example.com"}}, []string{"create routes/custom-host"}},
		{route, "spec.tls.key", secondary.Field{Values: []model.NamePattern{model.AnySubstring}}, []string{"create routes/custom-host?"}},
		{route, "spec.host", secondary.Field{Values: []model.NamePattern{""}}, nil},
		{route, "spec.host", secondary.Field{Unknown: true}, nil},
		{
			bundle, "spec.signerName", secondary.Field{Values: []model.NamePattern{"example.com/ca"}},
			[]string{"attest signers=example.com/ca|attest signers=example.com/*"},
		},
	} {
		write := secondary.Write{Request: parseRequest(test.request), GetField: func(path string) secondary.Field {
			if path == test.path {
				return test.field
			}
			return secondary.Field{}
		}}
		if actual := formatRequests(secondary.DeriveFromContent(write, nil)); !slices.Equal(actual, test.expected) {
			t.Errorf("%s with %s = %+v: actual %q, expected %q", test.request, test.path, test.field, actual, test.expected)
		}
	}
}

func TestListAlternatives(t *testing.T) {
	for request, expected := range map[string][]string{
		"impersonate serviceaccounts": {"impersonate:serviceaccount serviceaccounts"},
		"impersonate groups":          {"impersonate:user-info groups"},
		"impersonate users": {
			"impersonate:user-info users", "impersonate:arbitrary-node nodes", "impersonate:associated-node nodes",
		},
		"get serviceaccounts": nil,
	} {
		if actual := formatRequests(secondary.ListAlternatives(parseRequest(request))); !slices.Equal(actual, expected) {
			t.Errorf("ListAlternatives(%s) = %q, expected %q", request, actual, expected)
		}
	}
}
