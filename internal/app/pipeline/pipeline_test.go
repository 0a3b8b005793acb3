package pipeline_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/report"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func example(overlay map[string][]byte) pipeline.Options {
	return pipeline.Options{Dir: filepath.Join(testtool.Root(), "examples", "backup-operator"), Overlay: overlay}
}

func codes(t *testing.T, options pipeline.Options) []string {
	t.Helper()
	result, err := pipeline.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, finding := range result.Report(report.Previewed).Findings {
		found = append(found, finding.Position.File+" "+finding.Code.ID)
	}
	return found
}

func TestSyntaxErrorIsAWarningOnlyWhenTolerated(t *testing.T) {
	options := example(map[string][]byte{"internal/controller/objects.go": []byte("package controller\n\nfunc (\n")})
	_, err := pipeline.Run(t.Context(), options)
	if input, ok := errors.AsType[*model.InputError](err); !ok || input.Position.File != "internal/controller/objects.go" {
		t.Errorf("got %v, want an error in objects.go", err)
	}
	options.Tolerant = true
	if got, want := codes(t, options), []string{"internal/controller/objects.go scan-failed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnreadCRDMattersOnlyBesideADefaultPlural(t *testing.T) {
	broken := []byte("kind: CustomResourceDefinition\nspec: {names: {plural: [}\n")
	overlay := map[string][]byte{"hack/crd.yaml": broken}
	if got := codes(t, example(overlay)); len(got) > 0 {
		t.Errorf("got %q, want nothing", got)
	}
	overlay["config/crd/backup.example.com_backuppolicies.yaml"] = []byte("# Emptied.\n")
	if got, want := codes(t, example(overlay)), []string{"hack/crd.yaml unread-crd"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
