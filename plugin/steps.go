package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/edit/makeinit"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// step is what the plugin does for one of the host's commands, bundled or external.
type step struct {
	command string
	// helpArgument names the command in a request for metadata.
	helpArgument string
	description  string
	run          func(ctx context.Context, p *project.Project, deliver delivery, log io.Writer) error
	// retry is set where an error would leave half a scaffold. It is the command to run later.
	retry string
}

// delivery makes the edits, or has the host make them, only if printReport succeeds.
type delivery func(p *project.Project, edits []model.Edit, printReport func() error) error

const initDescription = "ownerrbac has the Makefile add the RBAC rules that owner references need.\n"

var (
	initStep = step{
		command: "init", helpArgument: "--init", description: initDescription,
		run: initMakefile, retry: "ownerrbac init",
	}
	editStep = step{
		command: "edit", helpArgument: "--edit", description: initDescription,
		run: initMakefile,
	}
	createAPIStep = step{
		command: "create api", helpArgument: "--api",
		description: "ownerrbac adds the RBAC rules that owner references need, and their markers.\n",
		run:         updateRoles, retry: "ownerrbac --markers",
	}
)

// warnIfUnrecoverable turns a step's error into a warning where the host could not recover from it.
func (s step) warnIfUnrecoverable(err error, log io.Writer) error {
	if err == nil || s.retry == "" {
		return err
	}
	_, _ = fmt.Fprintf(log, "ownerrbac: warning: %s\nownerrbac: changed nothing. Mend that, then run `%s`.\n", describe(err), s.retry)
	return nil
}

func describe(err error) string { return report.EscapeLines(err.Error()) }

func initMakefile(_ context.Context, p *project.Project, deliver delivery, log io.Writer) error {
	plan, err := makeinit.Plan(p, "")
	if unrecognised, ok := errors.AsType[*makeinit.UnrecognisedError](err); ok {
		_, err = fmt.Fprintf(log, "ownerrbac: warning: %s\n\n%s", describe(err), unrecognised.Lines)
		return err
	}
	if err != nil {
		return err
	}
	return deliver(p, plan.Edits, func() error {
		_, err := fmt.Fprintln(log, "ownerrbac:", report.Escape(plan.Summary))
		return err
	})
}

func updateRoles(ctx context.Context, p *project.Project, deliver delivery, log io.Writer) error {
	result, err := pipeline.Run(ctx, pipeline.Options{Dir: p.Root, Overlay: p.Overlay, Markers: true, Tolerant: true})
	if err != nil {
		return err
	}
	if result.Project.Root != p.Root {
		return fmt.Errorf("%s is not the top of a project: it has no PROJECT file", p.Root)
	}
	return deliver(p, result.Edits, func() error {
		return report.Print(log, result.Report(report.Written), report.Options{ReadFile: p.ReadFile})
	})
}
