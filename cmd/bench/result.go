package main

import (
	"fmt"

	"wirecost/internal/page"
	"wirecost/internal/progress"
	"wirecost/internal/run"
)

// resultFormats are the formats of writeResult.
var resultFormats = []string{"table", "markdown", "json", "html"}

// writeResult prints a result as its own JSON, or as a page.
func (a *app) writeResult(format string, result interface{ Page() page.Page }) error {
	if format == "json" {
		return page.JSON(a.stdout, result)
	}
	return page.Write(a.stdout, format, result.Page())
}

// showRounds passes a runner's progress to a meter.
func showRounds(meter *progress.Meter) func(run.Step) {
	return func(step run.Step) {
		meter.Show(fmt.Sprintf("round %d of %d", step.Round, step.Rounds), step.Label, step.Takes, step.Left)
	}
}

func shellWord(word string) string { return page.Command(word) }
