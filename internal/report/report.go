// Package report writes what package analysis found, for people and for other
// tools. It computes no figure.
//
// Each kind of result (a run, a comparison, a history, a capacity search, a
// calibration) has a view, which fills in a page.Page: sentences, tables and
// charts without any format. Package page renders that for a terminal, as
// Markdown or as HTML. The JSON of a result is the analysis type itself.
package report

import (
	"io"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/releases"
	"wirecost/internal/report/page"
)

// Formats lists what Write can write, the default first.
var Formats = []string{"table", "markdown", "json", "csv", "html", "svg", "benchstat", "vegeta", "github"}

// ResultFormats are those that every kind of result has.
var ResultFormats = []string{"table", "markdown", "json", "html", "svg"}

// writeResult writes a result in one of the ResultFormats.
func writeResult(w io.Writer, format string, result any, layOut func() page.Page) error {
	if format == "json" {
		return page.JSON(w, result)
	}
	return page.Write(w, format, layOut())
}

// WriteStored writes a stored run of any kind as the command that made it did.
func WriteStored(w io.Writer, format string, run analysis.Source) error {
	header, _ := run.Contents()
	switch common := format == "json" || page.Writes(format); {
	case common && header.Search != nil:
		capacity, err := analysis.CapacityOf(run)
		if err != nil {
			return err
		}
		return WriteCapacity(w, format, capacity)
	case common && header.Releases != nil:
		result, err := releases.Of(run)
		if err != nil {
			return err
		}
		return writeReleases(w, format, result)
	case common && header.Calibration != nil:
		calibration, err := analysis.CalibrationOf(run)
		if err != nil {
			return err
		}
		return WriteCalibration(w, format, calibration)
	}
	s, err := analysis.Of(run)
	if err != nil {
		return err
	}
	return Write(w, format, run, s)
}

// Write writes a run, of which s is the summary, in one of the Formats.
func Write(w io.Writer, format string, run analysis.Source, s *analysis.Summary) error {
	switch format {
	case "csv":
		return writeCSV(w, s)
	case "benchstat":
		return writeBenchstat(w, s)
	case "vegeta":
		return writeVegeta(w, run)
	case "github":
		return writeGitHub(w, s)
	}
	return writeResult(w, format, s, newView(s).pageOfKind)
}

func (v view) pageOfKind() page.Page {
	if v.Survey != nil {
		return withChartKeys(v.withBudgets(v.surveyPage()))
	}
	return withChartKeys(v.withBudgets(v.page()))
}
