package compare

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"wirecost/internal/analysis/compare/comparetest"
	"wirecost/internal/plan"
)

type (
	arm     = comparetest.Arm
	planted = comparetest.Run
)

func of(arms ...arm) planted { return planted{Arms: arms} }

func taking(name string, micros ...float64) arm { return arm{Name: name, Micros: micros} }

func mcp(name, sdk string, micros float64) arm {
	return arm{Name: name, Protocol: "mcp", SDK: sdk, Micros: []float64{micros}}
}

func judge(t *testing.T, gate Gate, runs ...planted) (*Result, error) {
	t.Helper()
	var dirs []string
	for _, run := range runs {
		dirs = append(dirs, run.Store(t, t.TempDir()))
	}
	if gate == nil {
		gate = DefaultGate
	}
	return Folders(dirs, Options{DefaultThreshold, gate})
}

func text(t *testing.T, result *Result, format string) string {
	t.Helper()
	var out strings.Builder
	if err := result.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestVerdicts(t *testing.T) {
	base, same := taking("base", 600), taking("b", 600)
	for name, c := range map[string]struct {
		runs    []planted
		gate    Gate
		want    error
		invalid bool
		says    string
	}{
		"identical":           {runs: []planted{of(base, same)}, says: "No regression"},
		"under the threshold": {runs: []planted{of(base, taking("b", 618))}, says: "same +3.0%"},
		"faster":              {runs: []planted{of(base, taking("b", 300))}, says: "p50 -50.0% (-50.0% to -50.0%), better"},
		"slower":              {runs: []planted{of(base, taking("b", 660))}, want: ErrRegression, says: "b in short blocking: p50 +10.0%"},
		"drift is paired":     {runs: []planted{of(taking("base", 400, 900, 650), taking("b", 404, 909, 655))}, says: "No regression"},
		"noisy":               {runs: []planted{of(base, taking("b", 540, 660))}, want: ErrUndecided, says: "rounds would decide"},
		"more bytes":          {runs: []planted{of(base, arm{Name: "b", Bytes: 600})}, want: ErrRegression, says: "bytes +20.0%"},
		"outside the gate":    {runs: []planted{of(base, taking("b", 900))}, gate: Gate{Bytes}, says: "p50 (worse)"},
		"a new failure":       {runs: []planted{of(base, arm{Name: "b", Failed: 1})}, want: ErrRegression, says: "failures 0% → 5%"},
		"old failures":        {runs: []planted{of(arm{Name: "a", Failed: 2}, arm{Name: "b", Failed: 2})}, says: "No regression"},
		"more failures":       {runs: []planted{of(arm{Name: "a", Failed: 2}, arm{Name: "b", Failed: 4})}, want: ErrRegression, says: "10% → 20%"},
		"all fail":            {runs: []planted{of(base, arm{Name: "b", Failed: 20})}, want: ErrRegression, says: "0% → 100%"},
		"all fail on both":    {runs: []planted{of(arm{Name: "a", Failed: 20}, arm{Name: "b", Failed: 20})}, want: ErrUndecided, says: "p50 was not measured"},
		"a slow control":      {runs: []planted{of(base, taking("control", 900), same)}, says: "The control, which should not differ, is worse"},
		"incomplete":          {runs: []planted{{Arms: []arm{base, same}, LostRounds: 1}}, want: ErrUndecided, says: "is incomplete"},
		"an arm is skipped":   {runs: []planted{of(base, same, arm{Name: "c", Skip: "too old"})}, want: ErrUndecided, says: "c in short blocking: too old"},
		"only the control":    {runs: []planted{of(base, taking("control", 600))}, invalid: true, says: "no cell to judge"},
		"never measured":      {runs: []planted{of(base, same)}, gate: Gate{Allocs}, invalid: true, says: "nothing can be compared"},
		"partly measured":     {runs: []planted{of(base, same)}, gate: Gate{P50, Allocs}, want: ErrUndecided, says: "allocations was not measured"},
		"two revisions": {runs: []planted{of(arm{Name: "a", Revision: "2026-07-28"}, arm{Name: "b", Revision: "2025-11-25"})},
			says: "different protocol revisions (b against a: 2026-07-28 → 2025-11-25)"},

		"a slower machine": {runs: []planted{of(base, taking("b", 900)), {Arms: []arm{taking("base", 1200), taking("b", 1800)}, CPU: "slow"}},
			says: "Machine: cpu usual → slow"},
		"slower in proportion": {runs: []planted{of(base, taking("b", 900)), of(taking("base", 300), taking("b", 540))}, want: ErrRegression, says: "p50 +20.0%"},
		"the baseline's bytes": {runs: []planted{of(base, same), of(arm{Name: "base", Bytes: 1000}, same)}, want: ErrRegression, says: "base in short blocking: bytes +100.0%"},
		"a version in the name": {runs: []planted{of(base, mcp("mcp-v1.8.0", "v1.8.0", 900)), of(base, mcp("mcp-v1.9.1", "v1.9.1", 1080))},
			want: ErrRegression, says: "sdk version v1.8.0 → v1.9.1"},
		"a renamed arm":  {runs: []planted{of(base, mcp("x", "", 900)), of(base, mcp("y", "", 900))}, says: "y: was named x"},
		"a missing cell": {runs: []planted{of(base, same, mcp("c", "", 900)), of(base, same)}, want: ErrUndecided, says: "c in short blocking is missing"},
		"a skipped cell": {runs: []planted{of(base, same, taking("c", 900)), of(base, same, arm{Name: "c", Skip: "gone"})}, want: ErrUndecided, says: "newer run: gone"},
		"a new cell":     {runs: []planted{of(base, same), of(base, same, taking("c", 900))}, says: "the older run does not have it"},
		"a faster baseline": {runs: []planted{of(mcp("mcp", "v1", 900), same), of(mcp("mcp", "v2", 450), same)},
			want: ErrUndecided, says: "the baseline itself has changed"},
		"baselines alone":   {runs: []planted{of(base), of(taking("base", 6000))}, want: ErrUndecided, says: "share no arm but the baseline"},
		"their bytes alone": {runs: []planted{of(base), of(base)}, gate: Gate{Bytes}, says: "No regression"},
		"nothing in common": {runs: []planted{of(base, same), {Arms: []arm{base, same}, Scenario: "other"}}, invalid: true, says: "no cell in common"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := judge(t, c.gate, c.runs...)
			var said string
			if err != nil {
				said = err.Error()
			} else {
				said, err = text(t, result, "table"), result.Err()
				if junit := text(t, result, "junit"); strings.Contains(junit, "<failure") != (err != nil) {
					t.Errorf("JUnit disagrees with %v: %s", err, junit)
				}
				if !json.Valid([]byte(text(t, result, "json"))) || strings.Contains(text(t, result, "html"), "NaN") {
					t.Error("the JSON or the HTML is broken")
				}
			}
			if plan.IsInvalid(err) != c.invalid || !c.invalid && !errors.Is(err, c.want) || !strings.Contains(said, c.says) {
				t.Errorf("got %v, want %v and %q in: %s", err, c.want, c.says, said)
			}
		})
	}
}

func TestThreshold(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, "5": 0.05, "2.5 %": 0.025, "0.5%": 0.005, "0": 0} {
		var got Threshold
		if err := got.Set(text); err != nil || math.Abs(float64(got)-want) > 1e-12 {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"0.05": "5% or 0.05%", "-5": "percentage", "NaN": "percentage", "5ms": "percentage", "": "percentage"} {
		if err := new(Threshold).Set(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
