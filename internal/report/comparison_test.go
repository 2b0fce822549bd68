package report

import (
	"encoding/json"
	"errors"
	"html"
	"strings"
	"testing"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

type (
	arm     = analysistest.Arm
	planted = analysistest.Planted
)

func of(arms ...arm) planted { return planted{Arms: arms} }

func taking(name string, micros ...float64) arm { return arm{Name: name, Micros: micros} }

func mcp(name, sdk string, micros float64) arm {
	return arm{Name: name, Protocol: "mcp", SDK: sdk, Micros: []float64{micros}}
}

func sideOf(t *testing.T, dir string, run planted) *compare.Side {
	t.Helper()
	side, err := compare.NewSide(dir, run.Make())
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func judge(t *testing.T, gate compare.Gate, runs ...planted) (*compare.Comparison, error) {
	t.Helper()
	options := compare.Options{Threshold: compare.DefaultThreshold, Gate: gate}
	if gate == nil {
		options.Gate = compare.DefaultGate
	}
	if len(runs) == 1 {
		return compare.Within(sideOf(t, "run", runs[0]), options)
	}
	return compare.Between(sideOf(t, "older", runs[0]), sideOf(t, "newer", runs[1]), options)
}

func text(t *testing.T, result *compare.Comparison, format string) string {
	t.Helper()
	var out strings.Builder
	if err := WriteComparison(&out, page.Full(format), result); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestVerdicts(t *testing.T) {
	worse, undecided := compare.ErrRegression, compare.ErrUndecided
	base, same := taking("base", 600), taking("b", 600)
	for name, c := range map[string]struct {
		runs    []planted
		gate    compare.Gate
		want    error
		invalid bool
		says    string
	}{
		"identical":           {runs: []planted{of(base, same)}, says: "No regression"},
		"under the threshold": {runs: []planted{of(base, taking("b", 618))}, says: "no worse +3.0%"},
		"faster": {runs: []planted{of(base, taking("b", 300))},
			says: "p50 -50.0% (better), from 600 µs to 300 µs"},
		"slower": {runs: []planted{of(base, taking("b", 660))}, want: worse,
			says: "b (short): p50 +10.0% (worse), from 600 µs to 660 µs"},
		"drift is paired": {runs: []planted{of(taking("base", 400, 900, 650), taking("b", 404, 909, 655))},
			says: "No regression"},
		"noisy": {runs: []planted{of(base, taking("b", 540, 660))}, want: undecided,
			says: "rounds would decide"},
		"more bytes": {runs: []planted{of(base, arm{Name: "b", Bytes: 600})}, want: worse,
			says: "bytes +20.0%"},
		"outside the gate": {runs: []planted{of(base, taking("b", 900))}, gate: compare.Gate{"bytes"},
			says: "p50 (worse)"},
		"a new failure": {runs: []planted{of(base, arm{Name: "b", Failed: 3})}, want: worse,
			says: "failures 0% → 2%"},
		"old failures": {runs: []planted{of(arm{Name: "a", Failed: 15}, arm{Name: "b", Failed: 15})},
			says: "Operations fail on both sides"},
		"most fail on both": {runs: []planted{of(arm{Name: "a", Failed: 140}, arm{Name: "b", Failed: 140})},
			want: undecided, says: "cannot pass while so many operations fail: 93.3% → 93.3%"},
		"all fail, and only failures decide": {gate: compare.Gate{"failures"}, want: undecided, says: "100% → 100%",
			runs: []planted{of(arm{Name: "a", Failed: 150}, arm{Name: "b", Failed: 150})}},
		"near the threshold": {runs: []planted{of(base, taking("b", 622, 632, 642))}, want: undecided, says: "+5.3%"},
		"one slow round": {runs: []planted{of(base, taking("b", 600, 600, 600, 3000, 600, 600))}, want: undecided,
			says: "A few rounds are far from the others"},
		"worse, and not deciding": {runs: []planted{of(base, taking("b", 900))}, gate: compare.Gate{"bytes"},
			says: "Worse, but not among the metrics that decide: p50"},
		"more failures": {runs: []planted{of(arm{Name: "a", Failed: 15}, arm{Name: "b", Failed: 30})},
			want: worse, says: "10% → 20%"},
		"all fail": {runs: []planted{of(base, arm{Name: "b", Failed: 150})}, want: worse, says: "0% → 100%"},
		"all fail on both": {runs: []planted{of(arm{Name: "a", Failed: 150}, arm{Name: "b", Failed: 150})},
			want: undecided, says: "p50 was not measured"},
		"a slow control": {runs: []planted{of(base, taking("control", 900), same)},
			says: "The control, which should not differ, is worse"},
		"incomplete": {runs: []planted{{Arms: []arm{base, same}, LostRounds: 1}}, want: undecided,
			says: "is incomplete"},
		"the rounds that it has": {runs: []planted{{Arms: []arm{base, same}, LostRounds: 2}}, want: undecided,
			says: "(4 rounds, "},
		"an arm is skipped": {runs: []planted{of(base, same, arm{Name: "c", Skip: "too old"})}, want: undecided,
			says: "c (short): too old"},
		"only the control": {runs: []planted{of(base, taking("control", 600))}, invalid: true,
			says: "no cell to judge"},
		"never measured": {runs: []planted{of(base, same)}, gate: compare.Gate{"allocs"}, invalid: true,
			says: "nothing can be compared"},
		"partly measured": {runs: []planted{of(base, same)}, gate: compare.Gate{"p50", "allocs"}, want: undecided,
			says: "allocations was not measured"},
		"two revisions": {runs: []planted{of(arm{Name: "a", Revision: "2026-07-28"},
			arm{Name: "b", Revision: "2025-11-25"})},
			says: "different protocol revisions (b against a: 2026-07-28 → 2025-11-25)"},

		"a slower machine": {runs: []planted{of(base, taking("b", 900)),
			{Arms: []arm{taking("base", 1200), taking("b", 1800)}, CPU: "slow"}},
			says: "Machine: cpu usual → slow"},
		"only the baseline is slower": {says: "which itself moved: base (short) went from 600 µs to 750",
			runs: []planted{of(base, taking("b", 900)), of(taking("base", 750), taking("b", 900))}},
		"slower in proportion": {runs: []planted{of(base, taking("b", 900)), of(taking("base", 300), taking("b", 540))},
			want: undecided, says: "cannot be judged in p50"},
		"only the baseline is much faster": {want: undecided, says: "its baseline moved and it did not follow",
			runs: []planted{of(taking("base", 20e3), taking("b", 40e3)), of(taking("base", 12e3), taking("b", 38e3))}},
		"slower both ways": {runs: []planted{of(base, taking("b", 900)), of(taking("base", 540), taking("b", 972))},
			want: worse,
			says: "p50 +20.0% (worse), from 1.50× to 1.80× the baseline's; as measured, from 900 µs to 972"},
		"skipped in both runs": {want: undecided, says: "c (short): too old", runs: []planted{
			of(base, same, arm{Name: "c", Skip: "too old"}), of(base, same, arm{Name: "c", Skip: "too old"})}},
		"skipped in the older run": {want: undecided, says: "c (short): too old", runs: []planted{
			of(base, same, arm{Name: "c", Skip: "too old"}), of(base, same, taking("c", 600))}},
		"the baseline's bytes": {runs: []planted{of(base, same), of(arm{Name: "base", Bytes: 1000}, same)}, want: worse,
			says: "base (short): bytes +100.0%"},
		"a version in the name": {runs: []planted{of(base, mcp("mcp-v1.8.0", "v1.8.0", 900)),
			of(base, mcp("mcp-v1.9.1", "v1.9.1", 1080))},
			want: worse, says: "sdk version v1.8.0 → v1.9.1"},
		"a renamed arm": {runs: []planted{of(base, mcp("x", "", 900)), of(base, mcp("y", "", 900))},
			says: "y: was named x"},
		"a missing cell": {runs: []planted{of(base, same, mcp("c", "", 900)), of(base, same)}, want: undecided,
			says: "c (short) is missing"},
		"a skipped cell": {runs: []planted{of(base, same, taking("c", 900)),
			of(base, same, arm{Name: "c", Skip: "gone"})}, want: undecided, says: "newer run: gone"},
		"a new cell": {runs: []planted{of(base, same), of(base, same, taking("c", 900))},
			says: "the older run does not have it"},
		"a faster baseline": {runs: []planted{of(mcp("mcp", "v1", 900), same), of(mcp("mcp", "v2", 450), same)},
			want: undecided, says: "the baseline itself has changed"},
		"a baseline ten times slower": {want: undecided, says: "its baseline went from 20.0 ms to 200 ms",
			runs: []planted{of(taking("base", 20e3), taking("b", 21e3)),
				of(taking("base", 200e3), taking("b", 105e3))}},
		"a baseline ten times faster": {want: undecided, says: "its baseline went from 200 ms to 20.0 ms",
			runs: []planted{of(taking("base", 200e3), taking("b", 210e3)),
				of(taking("base", 20e3), taking("b", 42e3))}},
		"better only in proportion": {want: undecided, says: "Undecided",
			runs: []planted{of(base, taking("b", 900)), of(taking("base", 1100), taking("b", 1300))}},
		"baselines alone": {runs: []planted{of(base), of(taking("base", 6000))}, want: undecided,
			says: "share no arm but the baseline"},
		"their bytes alone": {runs: []planted{of(base), of(base)}, gate: compare.Gate{"bytes"}, says: "No regression"},
		"nothing in common": {runs: []planted{of(base, same), {Arms: []arm{base, same}, Scenario: "other"}},
			invalid: true, says: "no cell in common"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := judge(t, c.gate, c.runs...)
			var said string
			if err != nil {
				said = err.Error()
			} else {
				said, err = text(t, result, "table")+html.UnescapeString(text(t, result, "junit")), result.Err()
				if junit := text(t, result, "junit"); strings.Contains(junit, "<failure") != (err != nil) {
					t.Errorf("JUnit disagrees with %v: %s", err, junit)
				}
				if !json.Valid([]byte(text(t, result, "json"))) || strings.Contains(text(t, result, "html"), "NaN") {
					t.Error("the JSON or the HTML is broken")
				}
			}
			if plan.IsInvalid(err) != c.invalid || !c.invalid && !errors.Is(err, c.want) ||
				!strings.Contains(said, c.says) {
				t.Errorf("got %v, want %v and %q in: %s", err, c.want, c.says, said)
			}
		})
	}
}
