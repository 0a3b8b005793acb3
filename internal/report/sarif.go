package report

import (
	"io"
	"net/url"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// GitHub refuses a whole upload that passes one of these.
const (
	maxSARIFResults   = 25_000
	maxSARIFLocations = 1_000
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               string             `json:"id"`
	ShortDescription sarifMessage       `json:"shortDescription,omitzero"`
	FullDescription  sarifMessage       `json:"fullDescription,omitzero"`
	Help             sarifMessage       `json:"help,omitzero"`
	Default          sarifConfiguration `json:"defaultConfiguration"`
}

type sarifConfiguration struct {
	Level string `json:"level"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID           string          `json:"ruleId"`
	RuleIndex        int             `json:"ruleIndex"`
	Level            string          `json:"level"`
	Message          sarifMessage    `json:"message"`
	Locations        []sarifLocation `json:"locations,omitempty"`
	RelatedLocations []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifLocation struct {
	// ID keeps related locations distinct, as the schema demands.
	ID               int                   `json:"id,omitempty"`
	PhysicalLocation sarifPhysicalLocation `json:"physicalLocation,omitzero"`
	Message          sarifMessage          `json:"message,omitzero"`
}

type sarifPhysicalLocation struct {
	ArtifactLocation sarifArtifact `json:"artifactLocation"`
	Region           sarifRegion   `json:"region,omitzero"`
}

type sarifArtifact struct {
	URI       string `json:"uri"`
	URIBaseID string `json:"uriBaseId"`
}

// sarifRegion has no column: SARIF counts characters where Go counts bytes.
type sarifRegion struct {
	StartLine int `json:"startLine"`
}

func printSARIF(w io.Writer, r Report, options Options) error {
	rules := []sarifRule{}
	results := convert(r.Findings[:min(len(r.Findings), maxSARIFResults)], func(finding model.Finding) sarifResult {
		code := finding.Code
		index := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == code.ID })
		if index < 0 {
			index = len(rules)
			rules = append(rules, sarifRule{
				ID: code.ID, ShortDescription: sarifMessage{code.Summary},
				FullDescription: sarifMessage{code.Explanation}, Help: sarifMessage{code.Explanation},
				Default: sarifConfiguration{code.Severity.String()},
			})
		}
		return toSARIFResult(finding, index, options)
	})
	run := sarifRun{Results: results}
	run.Tool.Driver = sarifDriver{Name: "ownerrbac", Version: options.Version, Rules: rules}
	return encode(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

// toSARIFResult gives every location a file, as GitHub demands. A step that has none joins the message.
func toSARIFResult(finding model.Finding, ruleIndex int, options Options) sarifResult {
	result := sarifResult{RuleID: finding.Code.ID, RuleIndex: ruleIndex, Level: finding.Severity.String()}
	var related []model.Step
	text := fullText(finding)
	if finding.Position.External {
		related = append(related, model.Step{Position: finding.Position, Note: "found here"})
		text = finding.Position.String() + ": " + text
	}
	for _, site := range finding.OtherSites {
		related = append(related, model.Step{Position: site, Note: "also needed here"})
	}
	for _, step := range finding.Chain {
		if step.Position.File == "" {
			text += "\n" + step.Note
		} else {
			related = append(related, step)
		}
	}
	result.Message.Text = text
	result.Locations = []sarifLocation{{PhysicalLocation: toSARIFPlace(placeInProject(finding), options)}}
	for i, step := range related[:min(len(related), maxSARIFLocations-1)] {
		result.RelatedLocations = append(result.RelatedLocations, sarifLocation{
			ID: i + 1, PhysicalLocation: toSARIFPlace(step.Position, options), Message: sarifMessage{Text: step.Note},
		})
	}
	return result
}

// placeInProject returns a finding's position or, since GitHub shows no dependency, that of its last step in the project.
func placeInProject(finding model.Finding) model.Position {
	for _, step := range slices.Backward(append(slices.Clone(finding.Chain), model.Step{Position: finding.Position})) {
		if step.Position.File != "" && !step.Position.External {
			return step.Position
		}
	}
	return model.Position{File: "."}
}

func toSARIFPlace(at model.Position, options Options) sarifPhysicalLocation {
	file, base := at.File, "%DEPENDENCIES%"
	if !at.External {
		if options.Locate != nil {
			at = options.Locate(at)
		}
		file, base = options.repositoryPath(at), "%SRCROOT%"
	}
	return sarifPhysicalLocation{
		ArtifactLocation: sarifArtifact{URI: (&url.URL{Path: file}).String(), URIBaseID: base},
		Region:           sarifRegion{StartLine: max(at.Line, 1)},
	}
}
