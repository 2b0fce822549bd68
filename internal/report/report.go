// Package report writes the summary of a run, for people and for other tools.
package report

import (
	"errors"
	"fmt"
	"io"

	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// Formats lists what Write can write, the default first.
var Formats = []string{"table", "markdown", "json", "csv", "html", "svg", "benchstat", "vegeta", "github"}

// Write writes a run, of which s is the summary, in one of the Formats.
func Write(w io.Writer, format string, run *store.Run, s *analysis.Summary) error {
	switch format {
	case "table", "markdown", "html":
		return page.Write(w, format, newView(run, s).page())
	case "svg":
		return writeHeadline(w, newView(run, s))
	case "json":
		return page.JSON(w, s)
	case "csv":
		return writeCSV(w, s)
	case "benchstat":
		return writeBenchstat(w, s)
	case "vegeta":
		return writeVegeta(w, run)
	case "github":
		return writeGitHub(w, s)
	}
	return fmt.Errorf("no report has the format %q", format)
}

// writeHeadline draws the page's first chart alone, for a README or a slide.
func writeHeadline(w io.Writer, v view) error {
	p := v.page()
	for _, section := range p.Sections {
		if len(section.Charts) > 0 {
			return page.SVG(w, section.Charts[0], p.Series)
		}
	}
	return errors.New("the run has no results to draw")
}
