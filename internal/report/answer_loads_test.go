package report

import (
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

func viewOf(t *testing.T, run *analysistest.Run) view {
	t.Helper()
	summary, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	return newView(summary)
}

func TestTheAnswerSaysHowMuchOfAScriptIsSetup(t *testing.T) {
	v := viewOf(t, analysistest.Make(analysistest.Header(analysistest.Short), nil))
	v.plan.Conditions[0].Traffic = &plan.Traffic{Script: true, Steps: []plan.Step{
		{Name: "hello", Action: arms.ActionConnect}, {Name: "work", Action: arms.ActionCall},
	}}
	for i, cell := range v.conditions[0] {
		cell.Latency.P50, cell.Calls = 1000, make([]analysis.Call, 2)
		for j, name := range []string{"hello", "work"} {
			step := &cell.Calls[j]
			step.Name, step.OK, step.Latency = name, cell.OK, &analysis.Quantiles{P50: 100 * float64(i+1)}
		}
	}
	wantText(t, v.setupShares(), []string{"take about 10% to 40% under “short”."})
}

func TestTheAnswerSaysWhenPollingLosesInEveryArm(t *testing.T) {
	v := view{Summary: &analysis.Summary{Crossovers: []analysis.Crossover{
		{Mode: arms.Streaming, Overtakes: analysis.Always, Work: 150e3},
		{Mode: arms.Streaming, Overtakes: analysis.Between, Work: 167e3},
		{Mode: arms.Push, Overtakes: analysis.Between, Work: 495e3},
		{Mode: arms.Push, Overtakes: analysis.Never, Work: 1500e3},
	}}}
	wantText(t, v.pollingLoses(), []string{"than streaming from a job length of about 167 ms."}, "push")
}

func TestTheAnswerNamesOptionsThatAnArmsNameHides(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.UnusualOptions = map[string][]string{"light": {"store=lean"}}
	wantText(t, render(t, analysistest.Make(header, nil), "table"),
		[]string{"In place of the defaults, light has store=lean."})
}

func TestACalibrationOwnsUpToAReadingThatIsOff(t *testing.T) {
	reading := func(planted, low, high float64) analysis.Reading {
		bounds := analysis.Bounds{Low: &low, High: &high}
		return analysis.Reading{Planted: planted, Overhead: &analysis.Overhead{P50: (low + high) / 2, Bounds: bounds}}
	}
	result := &analysis.Calibration{Readings: []analysis.Reading{reading(20, 12, 22), reading(100, 108, 112)}}
	wantText(t, misreadings(result), []string{"But a true 100 µs was read as +110 µs, which"}, "20 µs")
}

func TestTheAnswerQuotesNoLagThatThePlanItselfSets(t *testing.T) {
	const caveat = "Its lag here is not typical"
	answer := func(jitter time.Duration) string {
		polled := analysistest.Long
		polled.Mode, polled.Poll, polled.Jitter = arms.Polling, 100*time.Millisecond, jitter
		v := viewOf(t, analysistest.Make(analysistest.Header(polled), nil))
		return v.modeCost(quotable(v.conditions[0]))
	}
	wantText(t, answer(0), []string{caveat}, "the result comes")
	wantText(t, answer(50*time.Millisecond), []string{"the result comes"}, caveat)
}

func TestTheAnswerGivesEachLoadOfOneServerWithItsControl(t *testing.T) {
	second := analysistest.Short
	second.Scenario = "daily"
	header := analysistest.Header(analysistest.Short, second)
	wantText(t, render(t, analysistest.Make(header, nil), "table"), nil, "Under “daily”", "There is one server")
	header = analysistest.Header(analysistest.Short, second)
	header.Plan.Arms, header.Servers = header.Plan.Arms[:2], header.Servers[:2]
	wantText(t, render(t, analysistest.Make(header, nil), "table"),
		[]string{"What “base” costs", "Under “daily”, a call takes", "There is one server"}, "Under “short”")
}

func TestAClusterRunSaysWhereItsServersWere(t *testing.T) {
	for want, nodes := range map[string]map[string][]string{
		"; no server shared":    {"a": {"two"}, "b": {"two", "three"}},
		"; every server shared": {"a": {"one"}, "b": {"one"}},
		"; some servers shared": {"a": {"one", "two"}},
	} {
		header := analysistest.Header(analysistest.Short)
		header.Cluster = &store.Cluster{DriverNodes: []string{"one"}, ServerNodes: nodes}
		wantText(t, placeFacts(&header)[0].Value, []string{want})
	}
}
