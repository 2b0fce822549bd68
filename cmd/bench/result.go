package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

func addOutFlag(command *cobra.Command) *string {
	return command.Flags().String("out", "", "the `DIR` for the run (default results/<UTC time>-<plan name>)")
}

// createRun starts a run in the folder that --out names, or else in a new one under results.
func createRun(out string, header store.Header) (*store.Run, error) {
	return store.Create(cmp.Or(out, store.DefaultDir(header.Plan.Name, time.Now())), header)
}

// publish stores a result's HTML in its run's folder, and prints the result in a format.
func (a *app) publish(folder *store.Run, format string, write func(w io.Writer, format string) error) error {
	return errors.Join(a.storeReport(folder, write), write(a.stdout, format))
}

// storeReport stores a result's HTML in its run's folder, and says where that is.
func (a *app) storeReport(folder *store.Run, write func(w io.Writer, format string) error) error {
	err := store.WriteFile(filepath.Join(folder.Dir, store.ReportFile),
		func(w io.Writer) error { return write(w, "html") })
	if err == nil {
		fmt.Fprintf(a.stderr, "stored in %s, with charts in %s\n\n", page.Printable(folder.Dir), store.ReportFile)
	}
	return err
}
