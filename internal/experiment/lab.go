// Package experiment is the only place where measuring and judging meet.
//
// Each experiment reads a plan, gives package drive's round loop a Method, and
// asks package analysis what the stored blocks show: whether to go on, which rate
// or commit to try next, and the verdict. It leaves a folder with the raw
// measurements and a page. Printing the result is the caller's job.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/progress"
	"wirecost/internal/report/page"
	"wirecost/internal/server"
	"wirecost/internal/store"
)

// Lab is what every experiment works with.
type Lab struct {
	Protocols arms.Set
	// Command holds the arguments that repeat the experiment.
	Command []string
	// Log takes progress and warnings, for a person.
	Log io.Writer

	trees     server.Trees
	profiling bool
}

// Close removes the copies of the arms' sources.
func (l *Lab) Close() { l.trees.Remove() }

// Say logs a line, which may hold text from a user or a server.
func (l *Lab) Say(line string) { fmt.Fprintln(l.Log, page.Printable(line)) }

// Warn tells the user of something that does not stop the command.
func (l *Lab) Warn(warnings ...string) {
	for _, warning := range warnings {
		l.Say("warning: " + warning)
	}
}

// Launcher builds and installs what the arms need and returns a launcher for them on this machine.
func (l *Lab) Launcher(ctx context.Context, all ...plan.Arm) (*server.Local, error) {
	installed, err := server.Installer(l.Say).Arms(ctx, all)
	local := &server.Local{Protocols: l.Protocols, Installed: installed, Profiling: l.profiling}
	if err == nil {
		local.Trees, err = l.trees.For(ctx, all, l.Say)
	}
	return local, err
}

func (l *Lab) header(p *plan.Plan) store.Header { return drive.NewHeader(l.Protocols, p, l.Command) }

// create starts a run in the folder out, or else in a new one under results.
func create(out string, header store.Header) (*store.Run, error) {
	return store.Create(cmp.Or(out, store.DefaultDir(header.Plan.Name, time.Now())), header)
}

// measure adds to a run the blocks that it lacks, on this machine. A run that stops without any is removed.
func (l *Lab) measure(ctx context.Context, p *plan.Plan, folder *store.Run, method drive.Method) error {
	launcher, err := l.Launcher(ctx, p.Arms...)
	if err == nil {
		// A round starts all its servers at once, so they wait for each other.
		sharing := max(len(p.Arms)/runtime.NumCPU(), 1)
		launcher.StartTimeout = max(p.Timeout, time.Duration(sharing)*server.DefaultStartTimeout)
		launcher.Soaking = slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return c.Soak > 0 })
		meter := progress.New(l.Log)
		runner := drive.Runner{Protocols: l.Protocols, Launcher: launcher, Warn: l.Warn, Progress: meter.Show}
		err = runner.Measure(ctx, p, folder, method)
		meter.Close()
	}
	if err != nil {
		folder.DiscardIfEmpty()
	}
	return SayInterrupted(err)
}

// Writer writes a result in a format.
type Writer func(w io.Writer, format string) error

// storePage keeps a result in a folder: as HTML in the file name and, if jsonName is not empty, as JSON.
func (l *Lab) storePage(dir, name, jsonName string, write Writer) error {
	keep := func(name, format string) error {
		return store.WriteFile(filepath.Join(dir, name), func(w io.Writer) error { return write(w, format) })
	}
	err := keep(name, "html")
	if jsonName != "" {
		err = cmp.Or(err, keep(jsonName, "json"))
	}
	if err == nil {
		l.Say(fmt.Sprintf("stored in %s, with charts in %s", dir, name))
		fmt.Fprintln(l.Log)
	}
	return err
}
