package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

const eraseLine = "\r\x1b[K"

// withProgress runs the pipeline, and tells a person at a terminal what takes long.
func withProgress(
	cmd *cobra.Command, run func(context.Context, pipeline.Options) (*pipeline.Result, error), options pipeline.Options,
) (*pipeline.Result, error) {
	tell, stop := showProgress(cmd.ErrOrStderr())
	defer stop()
	options.Progress = tell
	return run(cmd.Context(), options)
}

// showProgress keeps one line of a terminal up to date, from the first second until stop erases it.
func showProgress(w io.Writer) (tell func(step string), stop func()) {
	if !isTerminal(w) {
		return nil, func() {}
	}
	var current atomic.Pointer[string]
	current.Store(new("reading the project"))
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-ticker.C:
				// A line that wraps could not be erased.
				_, _ = fmt.Fprintf(w, "%sownerrbac: %.58s (%ds)", eraseLine, report.Escape(*current.Load()), seconds)
			case <-stopped:
				if seconds > 1 {
					_, _ = io.WriteString(w, eraseLine)
				}
				return
			}
		}
	})
	return func(step string) { current.Store(&step) }, sync.OnceFunc(func() { close(stopped); drawing.Wait() })
}
