// Package conformance renders the verdicts of bench check. A page opens with what is broken and the exchange that
// shows it. Then come advice on all else that does not hold, a table of the A2A promises, a table of what happens to a
// job on each protocol, and the exchanges behind every verdict.
package conformance

import (
	"fmt"
	"io"

	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

// Formats are those of Write, the default first.
var Formats = []string{"table", "markdown", "json", "junit", "html"}

// Write renders the verdicts in one of the Formats.
func Write(w io.Writer, format string, v *probe.Verdicts) error {
	switch format {
	case "json":
		return page.JSON(w, v)
	case "junit":
		return page.JUnit(w, suite(v))
	}
	return page.Write(w, format, layOut(v))
}

// suite has a failure exactly where the exit code does. Whatever else does not hold is skipped, with its verdict.
func suite(v *probe.Verdicts) page.Suite {
	suite := page.Suite{Name: "bench check"}
	for _, c := range v.Checks {
		next := page.Case{Class: c.Arm, Name: c.ID + " " + c.Title, Detail: c.Transcript()}
		said := fmt.Sprintf("%s%s: %s", verdictWord(c), source(c.Promise), c.Explanation())
		if c.BreaksMust() {
			next.Failure = said
		} else if c.Verdict != probe.Holds {
			next.Skipped = said
		}
		suite.Cases = append(suite.Cases, next)
	}
	return suite
}

func verdictWord(c probe.Check) string {
	if c.Expected {
		return "fails, as expected"
	}
	return string(c.Verdict)
}

// source is empty for a promise that no specification makes.
func source(promise probe.Promise) string {
	if promise.Level == probe.Unspecified {
		return ""
	}
	return fmt.Sprintf(" (%s, %s)", promise.Level, promise.Section)
}
