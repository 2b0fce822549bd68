package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

func pageOfRun(t *testing.T, run analysis.Source) page.Page {
	t.Helper()
	s, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	return newView(s).pageOfKind()
}

// inATable reports whether a table has that text in a row of that arm.
func inATable(p page.Page, arm, text string) bool {
	return slices.ContainsFunc(slices.Concat(p.Lead, p.Sections), func(s page.Section) bool {
		return s.Table != nil && slices.ContainsFunc(s.Table.Rows, func(row page.Row) bool {
			return (strings.TrimSuffix(row.Cells[1], "†") == arm || strings.HasSuffix(row.Cells[0], " to "+arm)) &&
				slices.Contains(row.Cells, text)
		})
	})
}

func TestAChartPrintsOnlyWhatATablePrints(t *testing.T) {
	header := allModes()
	header.Plan.Ladder = true
	p := pageOfRun(t, analysistest.Make(header, nil))
	var printed []string
	want := func(where, arm, text string) {
		if printed = append(printed, text); !inATable(p, arm, text) {
			t.Errorf("%s prints %q for %s, which no table does", where, text, arm)
		}
	}
	for _, section := range slices.Concat(p.Lead, p.Sections) {
		for _, chart := range section.Charts {
			for _, interval := range chart.Intervals {
				want(section.Title, interval.Series, interval.Text)
			}
			for _, bar := range chart.Bars {
				if bar.Text == "" && chart.Unit != nil {
					bar.Text = chart.Unit(bar.Values[0])
				}
				want(section.Title, bar.Series, bar.Text)
			}
		}
	}
	if !slices.ContainsFunc(printed, func(text string) bool { return strings.HasPrefix(text, "~") }) {
		t.Errorf("no overhead among %q holds zero", printed)
	}
}

func TestAChartMarksOrNamesACellWithFailures(t *testing.T) {
	failing := func(arm int) analysis.Source {
		return analysistest.Make(analysistest.Header(analysistest.Short),
			func(b *store.Block) { b.Parts[arm].Samples[0].Outcome = "timeout" })
	}
	for _, chart := range []string{"overhead", "floor", "percentile", "round by round"} {
		wantText(t, render(t, failing(3), page.ChartFormat(chart)), []string{">heavy !<", ">light<", "! marks"})
	}
	wantText(t, render(t, failing(3), page.ChartFormat("bytes")), []string{"Not drawn", "heavy.<"}, ">heavy<")
	// A difference from a baseline with failures is of survivors too, and its control shows no noise.
	wantText(t, render(t, failing(0), page.ChartFormat("overhead")), []string{">light !<"}, `class="band"`)
}

func TestALongJobIsDrawnAsItsResultLag(t *testing.T) {
	long := analysistest.Long
	long.Work = 15 * time.Second
	charts := 0
	for _, section := range pageOfRun(t, analysistest.Make(analysistest.Header(long), nil)).Sections {
		for _, chart := range section.Charts {
			for _, line := range chart.Lines {
				if slices.ContainsFunc(line.Points, func(p page.Point) bool { return p.Y <= 0 || p.Y > 20 }) ||
					!strings.HasPrefix(chart.Y.Label, "result lag") {
					t.Errorf("%s has %s of %v", section.Title, chart.Y.Label, line.Points)
				}
			}
			charts += min(len(chart.Lines), 1)
		}
	}
	if charts != 2 {
		t.Errorf("%d charts of lines, want the percentiles and the rounds", charts)
	}
}

func TestAnExportedChartSaysWhatWasMeasured(t *testing.T) {
	svg := render(t, analysistest.Make(allModes(), nil), page.ChartFormat("overhead polled"))
	wantText(t, regexp.MustCompile(`<[^>]*>`).ReplaceAllString(svg, " "),
		[]string{"Baseline: base", "20 a second", "a job of 400 ms", "some CPU", "† marks"}, "100 a second")
}
