package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhichServersAreWarmedUntilTheyHaveSettled(t *testing.T) {
	const command, url = `command: [./server, "{{port}}"]`, "url: 'http://127.0.0.1:1'"
	for _, c := range []struct {
		arm, scenario string
		want          bool
	}{
		{"runtime: go", "", true},
		{command, "", true},
		{url, "", false},
		{command, "warmup: 1s", false},
		{command, "script: [start, connect]", false},
		{"runtime: go", "warmup: 1s", false},
		{"runtime: node", "warmup: 1s", true},
		{"runtime: node", "warmup: 0s", false},
	} {
		p := read(t, fmt.Sprintf("{arms: [{protocol: bare, %s}], scenarios: [{%s}]}", c.arm, c.scenario), Overrides{})
		if got := p.Arms[0].Settles(p.Conditions[0]); got != c.want {
			t.Errorf("%s under {%s}: got %v", c.arm, c.scenario, got)
		}
	}
}

func TestASerialLoadHasManyShortRounds(t *testing.T) {
	for text, want := range map[string]string{
		"{arms: [bare, rich], scenarios: [{rate: Serial}]}": "40 rounds; serial ×1 for 150ms after 25ms",
		"{arms: [bare], runtimes: [python], scenarios: [{rate: serial}]}": "12 rounds; " +
			"serial ×1 for 500ms after 83ms",
		"{rounds: 5, duration: 6s, scenarios: [{rate: serial}]}": "5 rounds; serial ×1 for 6s after 500ms",
		"{arms: [bare], scenarios: [{rate: [serial, max], concurrency: [2, 4]}]}": "10 rounds; " +
			"serial ×1 for 100ms after 17ms; max ×2 for 3s after 500ms; max ×4 for 3s after 500ms",
	} {
		p := read(t, text, Overrides{})
		got := fmt.Sprint(p.Rounds, " rounds")
		for _, c := range p.Conditions {
			got += fmt.Sprintf("; %s ×%d for %v after %v", c.RateName(), c.Concurrency, c.Duration, c.Warmup)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
	_, _, err := Parse(toys, "p.yaml", []byte("scenarios: [{rate: serial, concurrency: 4}]"), Overrides{})
	if err == nil || !strings.Contains(err.Error(), "one call at a time") {
		t.Errorf("serial with a concurrency: %v", err)
	}
}
