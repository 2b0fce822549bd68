package check

import (
	"fmt"
	"io"
	"strings"

	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
)

// Formats are those of Write, the default first.
var Formats = []string{"table", "markdown", "json", "junit", "html"}

// Write renders the result.
func (r *Result) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return page.JSON(w, r)
	case "junit":
		return page.JUnit(w, r.suite())
	}
	return page.Write(w, format, r.page())
}

// suite has a failure exactly where the exit code does. Whatever else does not hold is skipped, with its verdict.
func (r *Result) suite() page.Suite {
	suite := page.Suite{Name: "bench check"}
	for _, check := range r.Checks {
		next := page.Case{Class: check.Arm, Name: check.ID + " " + check.Title, Detail: transcript(check)}
		said := fmt.Sprintf("%s%s: %s", verdictWord(check), source(check.Promise), explanation(check.Outcome))
		if isNews(check) {
			next.Failure = said
		} else if check.Verdict != probe.Holds {
			next.Skipped = said
		}
		suite.Cases = append(suite.Cases, next)
	}
	return suite
}

func verdictWord(check probe.Check) string {
	if check.Expected {
		return "fails, as expected"
	}
	return string(check.Verdict)
}

// source is empty for a promise that no specification makes.
func source(promise probe.Promise) string {
	if promise.Level == probe.Unspecified {
		return ""
	}
	return fmt.Sprintf(" (%s, %s)", promise.Level, promise.Section)
}

func explanation(outcome probe.Outcome) string {
	return strings.TrimSpace(outcome.Summary + ". " + outcome.Remedy)
}

// transcript shows each interface's outcome, and the exchanges on the first that has the check's own verdict.
func transcript(check probe.Check) string {
	var text strings.Builder
	shown := ""
	for _, finding := range check.Findings {
		fmt.Fprintf(&text, "%s: %s: %s\n", finding.Interface, finding.Verdict, finding.Summary)
		if shown == "" && finding.Verdict == check.Verdict {
			shown = finding.Interface
		}
	}
	indent := func(mark, block string) string { return mark + strings.ReplaceAll(block, "\n", "\n"+mark) }
	for _, exchange := range check.Evidence {
		if shown == "" || exchange.Interface == shown {
			fmt.Fprintf(&text, "\n%s\n%s\n", indent("> ", exchange.Request), indent("< ", exchange.Reply))
		}
	}
	return text.String()
}
