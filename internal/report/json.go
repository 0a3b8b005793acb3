package report

import (
	"encoding/json"
	"io"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// jsonVersion rises only when a field is removed or changes its meaning.
const jsonVersion = 1

type jsonReport struct {
	Version  int           `json:"version"`
	Command  string        `json:"command"`
	OK       bool          `json:"ok"`
	Findings []jsonFinding `json:"findings"`
	Needs    []jsonNeed    `json:"needs"`
	Gaps     []jsonGap     `json:"gaps"`
	Files    []string      `json:"files"`
	Written  bool          `json:"written"`
	Diff     string        `json:"diff,omitempty"`
	Sites    jsonSites     `json:"sites,omitzero"`
	Calls    *model.Calls  `json:"calls,omitempty"`
	Proofs   []jsonProof   `json:"proofs,omitempty"`
	Scope    *jsonScope    `json:"scope,omitempty"`
}

type jsonSites struct {
	Blocking int `json:"blocking"`
	Resolved int `json:"resolved"`
}

type jsonFinding struct {
	Code         string          `json:"code"`
	Severity     string          `json:"severity"`
	Position     model.Position  `json:"position,omitzero"`
	Message      string          `json:"message"`
	ClusterError string          `json:"clusterError,omitempty"`
	Fix          string          `json:"fix,omitempty"`
	Paste        string          `json:"paste,omitempty"`
	Chain        []model.Step    `json:"chain,omitempty"`
	Subjects     []model.Subject `json:"subjects,omitempty"`
}

type jsonPermission struct {
	Group    string   `json:"group"`
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
	Names    []string `json:"resourceNames,omitempty"`
	URL      string   `json:"nonResourceURL,omitempty"`
	// Namespaces is "all", "own" or "constant", and empty if the source does not tell. Namespace is the constant.
	Namespaces string `json:"namespaces,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
}

type jsonNeed struct {
	jsonPermission
	Kind          string         `json:"kind"`
	Purpose       string         `json:"purpose"`
	Scope         string         `json:"scope"`
	DefaultPlural bool           `json:"defaultPlural"`
	Optional      bool           `json:"optional,omitempty"`
	Evidence      []jsonEvidence `json:"evidence"`
	Roles         []decision     `json:"roles,omitempty"`
}

type jsonEvidence struct {
	Position  model.Position `json:"position"`
	Chain     []model.Step   `json:"chain,omitempty"`
	Programs  []string       `json:"programs,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	Condition string         `json:"condition,omitempty"`
}

type jsonRole struct {
	Position  model.Position `json:"position,omitzero"`
	Kind      string         `json:"kind,omitempty"`
	Name      string         `json:"name,omitempty"`
	Namespace string         `json:"namespace,omitempty"`
}

type jsonGap struct {
	jsonPermission
	Role       jsonRole `json:"role,omitzero"`
	Values     string   `json:"values,omitempty"`
	Planned    bool     `json:"planned"`
	Reason     string   `json:"reason,omitempty"`
	Paste      string   `json:"paste,omitempty"`
	Regenerate string   `json:"regenerate,omitempty"`
}

func printJSON(w io.Writer, r Report) error {
	return encode(w, jsonReport{
		Version:  jsonVersion,
		Command:  r.Command,
		OK:       !r.Failed(),
		Findings: convert(r.Findings, toJSONFinding),
		Needs:    convert(r.Needs, r.toJSONNeed),
		Gaps:     convert(r.Gaps, toJSONGap),
		Files:    append([]string{}, r.Files...),
		Written:  r.Action == Written && len(r.Files) > 0,
		Diff:     r.Diff,
		Sites:    jsonSites{Blocking: r.BlockingSites, Resolved: r.ResolvedSites},
		Calls:    r.Calls,
		Proofs:   convert(r.Proofs, toJSONProof),
		Scope:    toJSONScope(r.Coverage),
	})
}

func encode[Document jsonReport | sarifLog](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// convert never returns nil, which JSON would print as null.
func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = one(value)
	}
	return converted
}

func toJSONFinding(finding model.Finding) jsonFinding {
	return jsonFinding{
		Code:         finding.Code.ID,
		Severity:     finding.Severity.String(),
		Position:     finding.Position,
		Message:      finding.Message,
		ClusterError: finding.ClusterError,
		Fix:          finding.Fix,
		Paste:        finding.Paste,
		Subjects:     finding.Subjects,
		Chain:        finding.Chain,
	}
}

func toJSONPermission(need model.Need) jsonPermission {
	classes := [...]string{model.AllNamespaces: "all", model.OwnNamespace: "own", model.ConstantNamespace: "constant"}
	return jsonPermission{
		Group: need.Kind.Group, Resource: need.Resource, Verbs: need.Verbs, Names: need.Names, URL: need.URL,
		Namespaces: classes[need.Namespace.Class], Namespace: need.Namespace.Name,
	}
}

func (r Report) toJSONNeed(need model.Need) jsonNeed {
	scopes := [...]string{model.UnknownScope: "unknown", model.Namespaced: "namespaced", model.ClusterScoped: "cluster"}
	return jsonNeed{
		jsonPermission: toJSONPermission(need),
		Kind:           need.Kind.Kind,
		Purpose:        needs.Describe(need).Name,
		Scope:          scopes[need.Scope],
		DefaultPlural:  need.DefaultPlural,
		Optional:       need.Optional(),
		Evidence:       convert(need.Evidence, toJSONEvidence),
		Roles:          r.decisionsOn(need),
	}
}

func toJSONEvidence(evidence model.Evidence) jsonEvidence {
	converted := jsonEvidence{
		Position: evidence.Site, Chain: evidence.Chain, Reason: evidence.Reason, Condition: evidence.DescribeCondition(),
	}
	for _, program := range evidence.Programs {
		if program.Dir != "" {
			converted.Programs = append(converted.Programs, program.Dir)
		}
	}
	return converted
}

func toJSONGap(gap model.Gap) jsonGap {
	return jsonGap{
		jsonPermission: toJSONPermission(gap.Need),
		Role:           toJSONRole(gap.Role),
		Values:         gap.Values,
		Planned:        gap.Filled,
		Reason:         gap.Reason,
		Paste:          gap.Paste,
		Regenerate:     gap.Regenerate,
	}
}

func toJSONRole(role model.Role) jsonRole {
	return jsonRole{role.Position, role.Kind, role.Name, role.Namespace}
}
