package plan

import (
	"strings"
	"testing"
)

func TestTitlesTellConditionsApartInPlainWords(t *testing.T) {
	for text, want := range map[string]string{
		"scenarios: {rate: 50}":                   "short",
		"scenarios: {connection: [reuse, close]}": "short, reused connection; short, new connection",
		"scenarios: {mode: polling, work: 1s}":    "long, polled",
		"scenarios: {rate: [5, max]}":             "short, 5/s; short, unpaced",
		"scenarios: {mode: [blocking, push, polling], work: 1s, poll: [10ms, 20ms]}": "long, blocking; " +
			"long, pushed; long, polled every 10ms; long, polled every 20ms",
		"scenarios: {mode: streaming, work: [1s, 2s]}": "long, 1s job, streamed; long, 2s job, streamed",
		"scenarios: {concurrency: [1, 2]}":             "short, 1 at once; short, 2 at once",
	} {
		p := read(t, text, Overrides{}).Plan
		var titles []string
		for i := range p.Conditions {
			titles = append(titles, p.Title(i))
		}
		if got := strings.Join(titles, "; "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}
