package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"sigs.k8s.io/kubebuilder/v4/pkg/plugin/external"

	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// protocol is spoken by kubebuilder v3 and v4 alike.
const protocol = "v1alpha1"

// Serve answers one request of kubebuilder's external plugin protocol, for the
// project in the working folder. Messages for the user go to log.
//
// A failure is part of the response, which kubebuilder reads only if the
// process exits with 0. The error is set only if no response could be written.
func Serve(ctx context.Context, in io.Reader, out, log io.Writer) error {
	response := &external.PluginResponse{APIVersion: protocol, Universe: map[string]string{}}
	if err := answer(ctx, in, response, log); err != nil {
		response.Error, response.ErrorMsgs = true, []string{"ownerrbac: " + describe(err)}
	}
	return json.NewEncoder(out).Encode(response)
}

func answer(ctx context.Context, in io.Reader, response *external.PluginResponse, log io.Writer) error {
	r, err := readRequest(in)
	if err != nil {
		return err
	}
	response.Command = r.command
	if r.apiVersion != protocol {
		return fmt.Errorf("the request has apiVersion %q, want %q", r.apiVersion, protocol)
	}
	for _, known := range []step{initStep, createAPIStep, editStep} {
		if r.command == known.command {
			return known.warnIfUnrecoverable(known.run(ctx, r.universe.project(), handBack(response), log), log)
		}
		if r.command == "metadata" && slices.Contains(r.args, known.helpArgument) {
			response.Metadata.Description = known.description
		}
	}
	// The host sends every command to every plugin of a project. The plugin has no flags.
	if !slices.Contains([]string{"metadata", "flags", "create webhook"}, r.command) {
		return fmt.Errorf("unknown command %q", r.command)
	}
	return nil
}

// handBack leaves the writing to the host, but for text that JSON would corrupt.
func handBack(response *external.PluginResponse) delivery {
	return func(p *project.Project, edits []model.Edit, printReport func() error) error {
		if err := write.Check(p, edits); err != nil {
			return err
		}
		unfit := slices.DeleteFunc(slices.Clone(edits), func(edit model.Edit) bool { return utf8.Valid(edit.After) })
		if err := write.ApplyIf(p, unfit, printReport); err != nil {
			return err
		}
		for _, edit := range edits {
			if utf8.Valid(edit.After) {
				response.Universe[edit.Path] = string(edit.After)
			}
		}
		return nil
	}
}
