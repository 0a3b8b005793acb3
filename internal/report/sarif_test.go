package report_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/report"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// sarifSchema compiles the OASIS schema that go-sarif carries. Its own Validate
// sees only what survives decoding, so the test takes the schema from its source.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir := testtool.Shell{}.Run(t, "go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Stdout
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(dir), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	_, literal, _ := strings.Cut(string(text), "`")
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(literal[:strings.LastIndex(literal, "`")]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFIsValid(t *testing.T) {
	schema := sarifSchema(t)
	validate := func(log string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err != nil {
			return err
		}
		return schema.Validate(document)
	}
	for _, r := range []report.Report{{}, sample()} {
		log := printed(t, r, report.Options{Format: report.SARIF})
		if err := validate(log); err != nil {
			t.Error(err)
		}
		if validate(strings.Replace(log, `"results"`, `"findings"`, 1)) == nil {
			t.Error("the schema takes an unknown key")
		}
		if read, err := sarif.FromString(log); err != nil || len(read.Runs[0].Results) != len(r.Findings) {
			t.Errorf("another reader got %v, %v", read, err)
		}
	}
}

// These are the rules of GitHub's "SARIF support for code scanning" that go beyond the schema.
func TestSARIFMeetsGitHubsUploadRules(t *testing.T) {
	r := sample()
	r.Findings = r.Findings[1:]
	for _, code := range codes.All() {
		r.Findings = append(r.Findings, code.At(model.Position{}, "nowhere", ""), code.At(at("go.mod", 0), "no line", ""))
	}
	r.Findings[1].OtherSites = slices.Repeat([]model.Position{at("main.go", 12)}, 2000)
	r.Findings = append(r.Findings, slices.Repeat(r.Findings[2:3], 25_000)...)
	log, err := sarif.FromString(printed(t, r, report.Options{Format: report.SARIF}))
	testtool.Must(t, err)
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		for _, text := range []string{*rule.ShortDescription.Text, *rule.FullDescription.Text, *rule.Help.Text} {
			if text == "" || len(text) > 1024 {
				t.Errorf("%s has a text of %d bytes", *rule.ID, len(text))
			}
		}
	}
	if n := len(log.Runs[0].Results); n != 25_000 {
		t.Errorf("%d results", n)
	}
	for _, result := range log.Runs[0].Results {
		locations := slices.Concat(result.Locations, result.RelatedLocations)
		if len(result.Locations) != 1 || len(locations) > 1000 || *locations[0].PhysicalLocation.ArtifactLocation.URIBaseID != "%SRCROOT%" {
			t.Fatalf("%s has %d locations, or starts outside the repository", *result.RuleID, len(locations))
		}
		for _, location := range locations {
			if place := location.PhysicalLocation; place == nil || *place.ArtifactLocation.URI == "" || *place.Region.StartLine < 1 {
				t.Fatalf("%s has a location with no file or line", *result.RuleID)
			}
		}
	}
}
