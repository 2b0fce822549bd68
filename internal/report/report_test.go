package report

import (
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// render writes all of a run, and renderAs what the format has by itself.
func render(t *testing.T, run analysis.Source, format string) string {
	t.Helper()
	return renderAs(t, run, page.Full(format))
}

func renderAs(t *testing.T, run analysis.Source, format string) string {
	t.Helper()
	var out strings.Builder
	s, err := analysis.Of(run)
	if err == nil {
		err = Write(&out, format, run, s)
	}
	if err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return out.String()
}

func allModes() store.Header {
	conditions := []plan.Condition{analysistest.Short, analysistest.Short}
	conditions[1].Connection = plan.Close
	for _, mode := range arms.Modes() {
		long := analysistest.Long
		if long.Mode = mode; mode == arms.Polling {
			long.Poll = 50 * time.Millisecond
		}
		conditions = append(conditions, long)
	}
	return analysistest.Header(conditions...)
}

func TestGolden(t *testing.T) {
	derived := allModes()
	derived.Plan.Ladder, derived.Plan.Conditions = true, derived.Plan.Conditions[:5]
	c := derived.Plan.Conditions
	c[1].Connection, c[1].Payload = plan.Reuse, 1024
	c[2].Mode, c[2].Poll = arms.Polling, 400*time.Millisecond
	modes := analysistest.Make(allModes(), nil)
	for name, got := range map[string]string{
		"modes.txt": render(t, modes, "table"), "modes.md": renderAs(t, modes, "markdown"),
		"derived.txt": render(t, analysistest.Make(derived, nil), "table"),
	} {
		if *update {
			if err := os.WriteFile("testdata/"+name, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile("testdata/" + name)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s differs (%v); -update rewrites it:\n%s", name, err, diff)
		}
	}
	if html := render(t, modes, "html"); len(html) > 1e6 || strings.Count(html, "<svg") < 27 {
		t.Errorf("the page has %d bytes and %d charts", len(html), strings.Count(html, "<svg"))
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = "=1+1<script>a|b\x1b[2J\nBenchmarkX 1 1 ns/op"
	header := analysistest.Header(analysistest.Short)
	header.Plan.Name, header.Plan.Conditions[0].Scenario, header.Machine.CPU = hostile, hostile, hostile
	header.Plan.Arms[2].Name, header.Servers[2].Arm, header.Command[1] = hostile, hostile, "\x1b[2J"
	run := analysistest.Make(header, func(b *store.Block) {
		b.Parts[3].Samples[0].Outcome, b.Parts[3].Examples = "malformed", map[string]string{"malformed": hostile}
	})
	forbidden := map[string][]string{"html": {"<script>"}, "svg": {"<script>"}, "markdown": {"1<script>", "a|b"},
		"benchstat": {"\nBenchmarkX"}, "vegeta": {"<script>"}}
	for _, format := range Formats {
		out := render(t, run, format)
		for _, text := range append(forbidden[format], "\x1b") {
			if strings.Contains(out, text) {
				t.Errorf("%s holds %q", format, text)
			}
		}
	}
	rows, err := csv.NewReader(strings.NewReader(render(t, run, "csv"))).ReadAll()
	if err != nil || len(rows) != 5 || !strings.HasPrefix(rows[3][0], "'=") || !strings.HasPrefix(rows[3][1], "'=") {
		t.Errorf("CSV: %v %q", err, rows)
	}
}

func TestTheAnswerClaimsOnlyWhatItKnows(t *testing.T) {
	for name, c := range map[string]struct {
		rounds, extraArms int
		edit              func(*store.Block)
		says, never       string
	}{
		"no difference": {6, 0, func(b *store.Block) { b.Parts[2].Samples = b.Parts[1].Samples },
			"light cannot be told from that of base", "is slower"},
		"a failed arm": {6, 0, func(b *store.Block) { b.Parts[3].Samples[0].Outcome = "timeout" },
			"6 of 3600 operations failed", "heavy adds"},
		"a failed baseline": {6, 0, func(b *store.Block) { b.Parts[0].Samples[0].Outcome = "timeout" },
			"6 of 3600 operations failed", "adds"},
		"two rounds":     {2, 0, nil, "takes 3 rounds", "adds"},
		"fifteen arms":   {3, 11, nil, "light adds the least", "arm5"},
		"nothing stored": {0, 0, nil, "Nothing was measured", "takes"},
	} {
		header := analysistest.Header(analysistest.Short)
		header.Plan.Rounds = c.rounds
		for i := range c.extraArms {
			arm := fmt.Sprint("arm", i)
			header.Plan.Arms, header.Servers = append(header.Plan.Arms, plan.Arm{Name: arm, Protocol: "mcp"}),
				append(header.Servers, store.Server{Arm: arm})
		}
		run := analysistest.Make(header, c.edit)
		s, err := analysis.Of(run)
		if err != nil {
			t.Fatal(err)
		}
		if answer := strings.Join(newView(s).answer(), " "); !strings.Contains(answer, c.says) ||
			strings.Contains(answer, c.never) {
			t.Errorf("%s: %s", name, answer)
		}
	}
}

func TestVegetaCountsEveryFailure(t *testing.T) {
	run := analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
		for i, outcome := range []string{"shed", "http_302", "http_503", "wrong_result"} {
			b.Parts[3].Samples[i].Outcome = outcome
		}
	})
	var metrics vegeta.Metrics
	next := map[string]uint64{}
	decode := vegeta.NewJSONDecoder(strings.NewReader(render(t, run, "vegeta")))
	for result := new(vegeta.Result); decode(result) == nil; result = new(vegeta.Result) {
		if result.Seq != next[result.Attack] {
			t.Fatalf("a gap before %+v", result)
		}
		next[result.Attack]++
		metrics.Add(result)
	}
	if diff := cmp.Diff(map[string]int{"200": 3576, "0": 18, "503": 6}, metrics.StatusCodes); diff != "" {
		t.Error(diff)
	}
}
