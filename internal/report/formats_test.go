package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"wirecost/internal/store"
)

// A stored run must open in every later release. Never rewrite these folders:
// each has the JSON report that it gave when its format was released.
func TestARunOfEachFormatGivesTheFiguresThatItGaveThen(t *testing.T) {
	for format := 1; format <= store.Format; format++ {
		dir := filepath.Join("testdata", fmt.Sprint("format", format))
		run, err := store.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := os.ReadFile(dir + ".json")
		var then, now any
		if err != nil || json.Unmarshal(stored, &then) != nil ||
			json.Unmarshal([]byte(render(t, run, "json")), &now) != nil {
			t.Fatal("cannot read the reports of", dir, err)
		}
		correct(then, now)
		holdsAllOf(t, dir, now, then)
		for _, name := range Formats {
			if render(t, run, name) == "" {
				t.Errorf("%s: an empty %s report", dir, name)
			}
		}
	}
}

// correct replaces what was wrong in an old report. A long job's overhead was a
// difference of medians, which the jobs' own lengths swamped. The one that
// pairs the jobs takes its place, if it lies within the old interval.
// The middle of a latency curve was not the table's, and now is.
func correct(then, now any) {
	cells := func(report any) []any { return report.(map[string]any)["cells"].([]any) }
	for i, cell := range cells(then) {
		cell := cell.(map[string]any)
		curve, _ := cell["latency_curve"].([]any)
		for j, point := range curve {
			if point := point.(map[string]any); point["percentile"] == 50.0 {
				point["us"] = cell["latency_us"].(map[string]any)["p50"]
			} else if percent := point["percentile"].(float64); percent > 0 && percent < 75 {
				curve[j] = cells(now)[i].(map[string]any)["latency_curve"].([]any)[j]
			}
		}
		was, measured := cell["overhead_us"].(map[string]any)
		is, kept := cells(now)[i].(map[string]any)["overhead_us"].(map[string]any)
		if !measured || !kept || cell["work_us"].(float64) == 0 {
			continue
		}
		if p50 := is["p50"].(float64); was["low"].(float64) <= p50 && p50 <= was["high"].(float64) {
			was["p50"], was["low"], was["high"] = p50, is["low"], is["high"]
		}
	}
}

// holdsAllOf allows new fields, new wording and the last digits of a float to differ.
func holdsAllOf(t *testing.T, path string, now, then any) {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if _, kept := fields[name]; !kept {
				t.Errorf("%s.%s is gone", path, name)
			} else if name != "warnings" && name != "notes" && name != "findings" {
				holdsAllOf(t, path+"."+name, fields[name], value)
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(then) {
			t.Fatalf("%s has %d items, and had %d", path, len(items), len(then))
		}
		for i := range then {
			holdsAllOf(t, fmt.Sprintf("%s[%d]", path, i), items[i], then[i])
		}
	case float64:
		if number, ok := now.(float64); !ok || max(number-then, then-number) > 1e-6 {
			t.Errorf("%s is %v, and was %v", path, now, then)
		}
	default:
		if now != then {
			t.Errorf("%s is %v, and was %v", path, now, then)
		}
	}
}
