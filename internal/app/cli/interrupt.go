package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	ps "github.com/mitchellh/go-ps"

	"github.com/ownerrbac/ownerrbac/internal/edit/write"
)

var errInterrupted = errors.New("interrupted")

// grace is how long an interrupted run, and the programs that it started, may take to end by themselves.
const grace = 300 * time.Millisecond

// runInterruptibly returns soon after a signal, even from code that heeds no context, such as a template's loop.
func runInterruptibly(run func(context.Context) int) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A shell that replaces itself by this program leaves it children, such as the tee of its output.
	inherited := family([]int{os.Getpid()}, nil)[1:]
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan int, 1)
	go func() { done <- run(ctx) }()
	received := os.Interrupt
	select {
	case status := <-done:
		// A terminal signals the children too, and one's failure may end the run first.
		if len(signals) == 0 {
			return status
		}
		done <- status
	case received = <-signals:
	}
	// Listed before any ends: a grandchild cannot be told once its parent is gone.
	started := family([]int{os.Getpid()}, inherited)
	defer func() { signalAll(family(started, inherited)[1:], os.Kill) }()
	cancel()
	signalAll(started[1:], received)
	select {
	case status := <-done:
		return status
	case <-time.After(grace):
	}
	write.Halt()
	// Standard error may be the pipe that nobody reads.
	printCtx, stop := context.WithTimeout(context.Background(), grace)
	defer stop()
	_ = untilInterrupted(printCtx, func() error {
		_, err := fmt.Fprintln(os.Stderr, "ownerrbac:", errInterrupted)
		return err
	})
	return int(exitCannotRun)
}

// trapSIGPIPE makes a write to a closed pipe on standard output or standard error return EPIPE, where the runtime would
// terminate the process. signal.Ignore would do the same, but child processes would inherit it.
func trapSIGPIPE() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// confirmByPrinting prints the report of written edits. Every failure becomes an error, so that the caller can roll them back.
func confirmByPrinting(ctx context.Context, printReport func() error) error {
	trapSIGPIPE()
	return untilInterrupted(ctx, printReport)
}

// untilInterrupted abandons a job that blocks, as a write to a full pipe does.
func untilInterrupted(ctx context.Context, job func() error) error {
	done := make(chan error, 1)
	go func() { done <- job() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// family returns some processes, then their descendants but for those of the excepted ones.
func family(pids, except []int) []int {
	all, _ := ps.Processes() // Where none can be listed, the context still stops the go command.
	pids = slices.Clone(pids)
	for i := 0; i < len(pids); i++ {
		for _, process := range all {
			if pid := process.Pid(); process.PPid() == pids[i] && !slices.Contains(pids, pid) && !slices.Contains(except, pid) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func signalAll(pids []int, with os.Signal) {
	for _, pid := range pids {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Signal(with) // It may have ended.
		}
	}
}
