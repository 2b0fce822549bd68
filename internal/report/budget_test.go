package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/report/page"
)

func TestBudgetsAreInEveryFormatOfTheReport(t *testing.T) {
	run := of(taking("base", 600), taking("control", 5000), taking("b", 900)).Make()
	run.Header.Budgets = []string{"p50=800us", "bytes=1KiB", "allocs=10"}
	summary, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"table", "markdown", "html", "json"} {
		var out strings.Builder
		if err := Write(&out, page.Full(format), run, summary); err != nil {
			t.Fatal(err)
		}
		says := []string{
			"The p50 budget of 800 µs is exceeded by b (short) at 900 µs.", "The bytes budget of 1,024 B is met.",
			"The allocations budget of 10 was not checked", "exceeded",
		}
		if format == "json" {
			says = []string{`"metric": "p50", "limit": 800, "verdict": "over"`, `"value": 900, "verdict": "over"`}
		}
		wantText(t, out.String(), says)
	}
}
