// Package markers defines the +ownerrbac: markers, and reads and writes
// +kubebuilder:rbac markers.
package markers

import (
	"errors"
	"fmt"
	"go/token"
	"regexp"
	"strings"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/markers"
)

// Prefix starts every marker of this tool.
const Prefix = "+ownerrbac:"

// Marker is an [Owner], [Ignore], [AllowDelete], [Silence], [Needs], [NeedsNothing], [Allow] or [Keep].
type Marker interface {
	validate() error
}

// Owner names the owner at a statement where the source does not tell it.
// Repeat it for several owners.
type Owner struct {
	// Group is the owner's API group; "core" is the empty group.
	Group string
	Kind  string
	// Version is checked against the versions that are served.
	Version string `marker:",optional"`
	// Resource is the plural, for a kind whose CRD is not in the project.
	Resource string `marker:",optional"`
}

// Ignore leaves the owner references of a statement out of the scan.
type Ignore struct {
	Reason string
}

// AllowDelete asks for the delete rule that a statement needs in order to
// change the references of an existing object.
type AllowDelete struct{}

// Silence drops the findings with one code at a statement.
type Silence struct {
	Code   string
	Reason string
}

// Needs names a resource that the call in a statement asks for, where the source does not tell it.
// Repeat it for several resources.
type Needs struct {
	// Group is the API group; "core" is the empty group.
	Group string
	// Resource is the plural. The call's own subresource is added unless it has one, as in pods/log.
	Resource string
	// Verbs replace the call's own.
	Verbs []string `marker:",optional"`
}

// NeedsNothing says that the call in a statement takes no permission of the operator's role.
type NeedsNothing struct {
	Reason string
}

// Allow lets a strong permission be written, wherever in the project it is needed.
type Allow struct {
	// Group is the API group; "core" is the empty group.
	Group    string
	Resource string
	// Verbs limits it to some verbs.
	Verbs  []string `marker:",optional"`
	Reason string
}

// Keep says why a role has a grant that no call explains.
type Keep Allow

func (m Allow) validate() error { return requireReason(m.Reason) }

func (m Keep) validate() error { return requireReason(m.Reason) }

var (
	resourceName = regexp.MustCompile(`^[a-z][-a-z0-9]*(/[a-z][-a-z0-9]*)?$`)
	verbName     = regexp.MustCompile(`^[a-z][-a-z]*$`)
)

func (m Needs) validate() error {
	if !resourceName.MatchString(m.Resource) {
		return fmt.Errorf("%q is no resource: write its plural in lower case", m.Resource)
	}
	for _, verb := range m.Verbs {
		if !verbName.MatchString(verb) {
			return fmt.Errorf("%q is no verb", verb)
		}
	}
	return nil
}

func (m NeedsNothing) validate() error { return requireReason(m.Reason) }

func (m Owner) validate() error {
	if !token.IsIdentifier(strings.ReplaceAll(m.Kind, "-", "")) {
		return fmt.Errorf("%q is no kind", m.Kind)
	}
	return nil
}

func (m Ignore) validate() error    { return requireReason(m.Reason) }
func (AllowDelete) validate() error { return nil }
func (m Silence) validate() error   { return requireReason(m.Reason) }

func requireReason(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return errors.New("reason is empty")
	}
	return nil
}

var definitions = []struct {
	name   string
	output Marker
	// arguments shows the marker's form.
	arguments string
	summary   string
}{
	{"owner", Owner{}, ":group=GROUP,kind=KIND", "names the owner at a statement where the source does not tell it."},
	{"ignore", Ignore{}, `:reason="TEXT"`, "leaves the owner references of a statement out of the scan."},
	{"allow-delete", AllowDelete{}, "", "asks for the delete rule that a statement needs to change an existing object's references."},
	{"silence", Silence{}, `:code=CODE,reason="TEXT"`, "drops the findings with one code at a statement."},
	{"needs", Needs{}, ":group=GROUP,resource=PLURAL", "names a resource that a call asks for, where the source does not tell it."},
	{"needs-nothing", NeedsNothing{}, `:reason="TEXT"`, "says that a call takes no permission of the operator's role."},
	{"allow", Allow{}, `:group=GROUP,resource=PLURAL,reason="TEXT"`, "lets a strong permission be written."},
	{"keep", Keep{}, `:group=GROUP,resource=PLURAL,reason="TEXT"`, "says why a role has a grant that no call explains."},
}

// Register adds the +ownerrbac: markers and their help to a registry.
func Register(into *markers.Registry) error {
	for _, marker := range definitions {
		definition, err := markers.MakeDefinition(Prefix[1:]+marker.name, markers.DescribesPackage, marker.output)
		if err != nil {
			return err
		}
		if err := into.Register(definition); err != nil {
			return err
		}
		into.AddHelp(definition, markers.SimpleHelp("ownerrbac", marker.summary))
	}
	return nil
}

var registry = sync.OnceValues(func() (*markers.Registry, error) {
	known := &markers.Registry{}
	return known, Register(known)
})

// Parse reads one marker, given from its plus sign on.
func Parse(text string) (Marker, error) {
	known, err := registry()
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	definition := known.Lookup(text, markers.DescribesPackage)
	if definition == nil {
		return nil, fmt.Errorf("unknown marker %q: want %sowner, ignore, allow-delete, silence, needs, needs-nothing, allow or keep", text, Prefix)
	}
	value, err := definition.Parse(text)
	if err == nil {
		err = value.(Marker).validate()
	}
	if err != nil {
		return nil, fmt.Errorf("marker %q: %w; want %s", text, err, form(definition.Name))
	}
	return value.(Marker), nil
}

func form(name string) string {
	for _, marker := range definitions {
		if Prefix+marker.name == "+"+name {
			return "+" + name + marker.arguments
		}
	}
	return "+" + name
}
