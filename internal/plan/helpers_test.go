package plan

import (
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/registry/runtimelist"
	"wirecost/runtimes"
)

// toys are two protocols: one with nothing to it, and one with every hook.
var toys = arms.Set{
	{Name: "bare", Offer: func(arms.Config, arms.Use) arms.Offer { return arms.Offer{Contract: arms.ByProtocol} }},
	{
		Name: "rich",
		Options: []arms.Option{
			{Key: "version", Values: []string{"1.0", "0.3", "2026-07-28"}},
			{Key: "transport", Values: []string{"http", "stdio"}},
			{Key: "store", Values: []string{"sdk", "lean"}, ServerOnly: true},
			{Key: "history"},
		},
		Pipes: func(c arms.Config) bool { return c.Options["transport"] == "stdio" },
		Offer: func(c arms.Config, use arms.Use) arms.Offer {
			if c.Call != "" && use.Mode != arms.Blocking {
				return arms.Offer{Skip: "only the work function has other modes"}
			}
			return arms.Offer{Contract: arms.ByProtocol}
		},
	},
}

func init() {
	for _, runtime := range runtimelist.All {
		runtime.Libraries = append(runtime.Libraries,
			runtimes.Library{Protocol: "rich", Package: "rich-sdk", Oldest: "1.0.0"},
			runtimes.Library{Protocol: "rich", Package: "rich-classic", Oldest: "0.5.0"})
	}
}

var smallMachine = machine{cores: 2, memory: 4 << 30}

func read(t *testing.T, text string, overrides Overrides) *draft {
	t.Helper()
	d, err := parse(toys, "p.yaml", []byte(text), overrides, smallMachine)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func wantRefusal(t *testing.T, text string, overrides Overrides, want string) {
	t.Helper()
	_, _, err := Parse(toys, "p.yaml", []byte(text), overrides)
	if !IsInvalid(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("plan %.200q:\n got %v\nwant %s", text, err, want)
	}
}

func armNames(list []Arm) string {
	var names []string
	for _, arm := range list {
		names = append(names, arm.Name)
	}
	return strings.Join(names, " ")
}

func labels(p *Plan) string {
	var all []string
	for i := range p.Conditions {
		all = append(all, p.Label(i))
	}
	return strings.Join(all, "; ")
}
