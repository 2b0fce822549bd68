package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyNodeAndItsBaselineAreWarmedUntilSettled(t *testing.T) {
	const scenarios = "\nscenarios: [{name: a, mode: push, work: 50ms}, {name: b, connection: close, warmup: 20s}]"
	for text, want := range map[string]string{
		"arms: [bare, rich]" + scenarios:                                        "",
		"runtimes: [python]\narms: [bare, rich]" + scenarios:                    "",
		"runtimes: [node]\nwarmup: 0s\narms: [bare]\nscenarios: [{name: a}]":    "",
		"runtimes: [go, node]\narms: [bare, rich]\nscenarios: [{name: a}]":      "blocking reuse 3 false 15s",
		"arms: [bare, {protocol: rich, runtime: node}]\nscenarios: [{name: a}]": "blocking reuse 3 false 15s",
		"runtimes: [node]\narms: [bare]" + scenarios: "blocking reuse 2 false 20s; push reuse 2 true 6s; " +
			"blocking close 2 false 20s",
		"arms: [{protocol: bare, runtime: node}, {protocol: bare, name: far, url: 'http://127.0.0.1:1'}]\n" +
			"scenarios: [{name: a}]": "blocking reuse 2 false 15s",
	} {
		p, _, err := Parse(toys, "p.yaml", []byte(text), Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range p.SettleStages(toys, len(p.Arms)-1) {
			got = append(got, fmt.Sprintf("%s %s %d %v %v", s.Mode, s.Connection, len(s.Arms), s.Timed, s.Limit))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
		if settling := p.SettleTime(toys); (settling > 0) != (want != "") || p.Estimate(toys) < settling {
			t.Errorf("%s\nsettling takes %v of an estimated %v", text, settling, p.Estimate(toys))
		}
	}
}
