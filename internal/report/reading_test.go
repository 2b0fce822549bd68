package report

import (
	"slices"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// states has a run in each state that a report must explain.
func states(t *testing.T) map[string]page.Page {
	t.Helper()
	sweep := analysistest.Header(analysistest.Short, analysistest.Short)
	sweep.Plan.Ladder, sweep.Plan.Conditions[1].Payload = true, 1024
	runs := map[string]analysis.Source{
		"modes": analysistest.Make(allModes(), nil), "sweep": analysistest.Make(sweep, nil), "busy": busy(3),
		"no floor": busy(25), "skipped work": skippingWork(), "runtimes": twoRuntimes(nil),
		"failures": analysistest.Make(allModes(), func(b *store.Block) { b.Parts[3].Samples[0].Outcome = "timeout" }),
	}
	for _, dir := range []string{"testdata/format1", "testdata/format2"} {
		run, err := store.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		runs[dir] = run
	}
	pages := map[string]page.Page{}
	for name, run := range runs {
		pages[name] = pageOf(t, run)
	}
	return pages
}

func pageOf(t *testing.T, run analysis.Source) page.Page {
	t.Helper()
	s, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	return newView(s).page()
}

func cellsOf(section page.Section) (cells []string) {
	if section.Table != nil {
		for _, column := range section.Table.Columns {
			cells = append(cells, column.Title)
		}
		for _, row := range section.Table.Rows {
			cells = append(cells, row.Cells...)
		}
	}
	return cells
}

func TestATableExplainsItsOwnMarks(t *testing.T) {
	for name, p := range states(t) {
		for _, section := range p.Sections {
			if section.Table != nil && len(section.Table.Rows) == 0 {
				continue // it is not written
			}
			cells, notes := strings.Join(cellsOf(section), "\n")+"\n", strings.Join(section.Notes, " ")
			for mark, explanation := range map[string]string{
				"~": "~ means", "†": "† This", " !\n": "! Some", "\ncontrol": "control:", "\nlag\n": "lag:",
				"\nfloor\n": "floor", "none left": "none left:", "± ?": "± ? means", "\ntokens\n": "tokens:",
			} {
				if strings.Contains(cells, mark) && !strings.Contains(notes, explanation) {
					t.Errorf("%s: %q has %q without a note", name, section.Title, mark)
				}
			}
		}
	}
}

func TestALongJobThatIsPolledIsNotCalledLongPolling(t *testing.T) {
	run := analysistest.Make(allModes(), func(b *store.Block) { b.Parts[3].Samples[0].Outcome = "timeout" })
	for _, format := range []string{"table", "markdown", "html"} {
		wantText(t, render(t, run, format), []string{"long, polled"}, "long polling")
	}
	// Other tools follow a series by this name.
	wantText(t, render(t, run, "github"), []string{`"long polling / light / p50"`})
}

func TestAReportSaysWhatWasMeasured(t *testing.T) {
	header := allModes()
	header.Tool = "v0.0.0-20260102030405-0123456789ab+dirty"
	header.Plan.Arms[0].Protocol = "http"
	header.Plan.Arms[2].Protocol, header.Plan.Arms[3].Protocol = "mcp", "mcp"
	header.Plan.Arms[3].Client = plan.SDKClient
	header.Servers[2] = store.Server{Arm: "light", Go: "go1.26", SDK: "sdk", SDKVersion: "v1.9.1", Revision: "new"}
	header.Servers[3] = store.Server{Arm: "heavy", SDK: "sdk", SDKVersion: "(devel)",
		SDKCommit: strings.Repeat("c", 40)}
	for _, format := range []string{"table", "markdown", "html"} {
		wantText(t, render(t, analysistest.Make(header, nil), format), []string{
			"base: bare JSON-RPC", "light: MCP new.", "own client", "go 1.26: sdk v1.9.1 (light)",
			"sdk at commit cccccccccccc (heavy)", "100 a second for each arm", "a job of 400 ms", "some CPU, 2 cores",
			"commit 0123456789ab with uncommitted changes",
		}, "(devel)\n")
	}
}

func TestASurveyShowsBothEndsOfAnInterval(t *testing.T) {
	for want, bounds := range map[string][2]float64{
		"27.8 ms (13.5–57.2)": {13_500, 57_200}, "27.8 ms (900 µs–57.2 ms)": {900, 57_200},
	} {
		got := timing(analysis.Timing{P50: 27_800, Low: &bounds[0], High: &bounds[1]})
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAScriptWithoutACallHasNoPayload(t *testing.T) {
	condition := analysistest.Short
	condition.Traffic = &plan.Traffic{Script: true, Steps: []plan.Step{{Name: "list", Action: arms.ActionList}}}
	wantText(t, describeLoad([]plan.Condition{condition}, true), []string{"one whole script (list)"}, "payload")
	condition.Traffic.Steps[0].Action = arms.ActionCall
	wantText(t, describeLoad([]plan.Condition{condition}, true), []string{"a payload of 11 B"})
}

func TestOneServerIsNotSetAgainstABaseline(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Arms, header.Servers = header.Plan.Arms[:1], header.Servers[:1]
	run := analysistest.Make(header, func(b *store.Block) { b.Parts[0].Replies.Unchecked = new("no such file") })
	wantText(t, render(t, run, "table"), []string{
		"What “base” costs", "arm median p99 bytes", "322 B", "Nothing checked the results of base",
	}, "Time added", "baseline")
	wantText(t, render(t, analysistest.Make(header, nil), "table"), nil, "Nothing checked")
}

func TestTheCallsOfAMixHaveFloorsOnABusyMachine(t *testing.T) {
	callsOf := func(run *analysistest.Run) string {
		steps := []plan.Step{{Name: "find", Action: arms.ActionCall}}
		run.Header.Plan.Conditions[0].Traffic = &plan.Traffic{Steps: steps}
		for _, block := range run.Blocks {
			for _, part := range block.Parts {
				for i := range part.Samples {
					part.Samples[i].Detail = &measure.Detail{Call: "find"}
				}
			}
		}
		sections := pageOf(t, run).Sections
		at := slices.IndexFunc(sections, func(s page.Section) bool { return strings.HasPrefix(s.Title, "Calls of") })
		return strings.Join(cellsOf(sections[at]), " ")
	}
	wantText(t, callsOf(busy(3)), []string{"floor overhead", "ms +6"})
	wantText(t, callsOf(analysistest.Make(analysistest.Header(analysistest.Short), nil)), nil, "floor")
}

func TestArmsInGroupsSayWhichBaselineTheyHave(t *testing.T) {
	const note = "The arms ran in groups"
	run := analysistest.Make(analysistest.Header(analysistest.Short), nil)
	wantText(t, render(t, run, "table"), nil, note)
	for key, block := range run.Blocks {
		again := block.Parts[0]
		again.Window, again.Reference, block.Parts[3].Window = 1, true, 1
		block.Parts = append(block.Parts, again)
		run.Blocks[key] = block
	}
	wantText(t, render(t, run, "table"), []string{note})
}

func TestAReportNamesTheOptionsThatWereChosen(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Arms[2].TLS, header.Servers[2].Revision = plan.TLSOn, "0.3"
	header.UnusualOptions = map[string][]string{"light": {"version=0.3", "binding=rest", "store=lean"}}
	wantText(t, serverFacts(&header)[0].Value,
		[]string{"light: LIGHT 0.3, with binding=rest and store=lean, over TLS. heavy: HEAVY."})
}
