package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/registry"
)

func readReal(t *testing.T, text string) *Plan {
	t.Helper()
	p, _, err := Parse(registry.Protocols(), "p.yaml", []byte("control: off\n"+text), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestASetupFillsOnlyTheKeysThatAreOpen(t *testing.T) {
	for spec, want := range map[string]arms.Options{
		"mcp":                          {"response": "sse", "output": "structured", "session": "stateless"},
		"mcp,setup=Tuned":              {"response": "json", "output": "text"},
		"mcp,setup=tuned,response=sse": {"response": "sse", "output": "text"},
		"mcp,transport=stdio":          {"response": "", "output": "structured"},
		"mcp,version=2025-11-25":       {"session": "stateful"},
		"mcp,sdk=v1.6.1":               {"session": "stateful"},
		"mcp,library=MCP-Go,setup=tuned,transport=stdio": {"workers": "100"},
		"mcp,url=http://h":                 {"response": "", "output": ""},
		"a2a":                              {"store": "sdk", "tracing": ""},
		"a2a,setup=tuned":                  {"store": "lean"},
		"a2a,setup=tuned,profile=hardened": {"store": "disk"},
		"http,setup=tuned":                 {},
	} {
		arm, err := ParseArm(registry.Protocols(), spec)
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range want {
			if arm.Options[key] != value {
				t.Errorf("%s: %s is %q, want %q", spec, key, arm.Options[key], value)
			}
		}
	}
}

func TestMistakesInSetups(t *testing.T) {
	for spec, want := range map[string]string{
		"mcp,handler=async":            "handler: is no choice in this server",
		"mcp,setup=tuned,url=http://h": "setup: applies to the built-in server",
		"mcp,setup=steps":              "is for bench run",
		"a2a,library=mcp-go":           "library: ",
	} {
		if _, err := ParseArm(registry.Protocols(), spec); !IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}

func TestStepsLeadFromQuickStartToTuned(t *testing.T) {
	for _, runtime := range Runtimes {
		for _, protocol := range []string{"mcp", "a2a"} {
			with := func(setup string) []Arm {
				return readReal(t, "runtimes: "+string(runtime)+"\narms: '"+protocol+",setup="+setup+"'").Arms
			}
			steps := with("steps")
			options := maps.Clone(with("quickstart")[0].Options)
			for i, step := range steps {
				if i > 0 && (options[step.Tuning.Key] == step.Tuning.Value || step.Tuning.Code == "") {
					t.Errorf("%s changes nothing, or shows no code: %+v", step.Name, step.Tuning)
				}
				if i > 0 {
					options[step.Tuning.Key] = step.Tuning.Value
				}
				if !maps.Equal(step.Options, options) {
					t.Errorf("%s has %v, want %v", step.Name, step.Options, options)
				}
			}
			if tuned := with("tuned")[0].Options; !maps.Equal(options, tuned) {
				t.Errorf("%s in %s ends at %v, want %v", protocol, runtime, options, tuned)
			}
		}
	}
	p := readReal(t, "arms: [http, 'mcp,setup=steps,response=sse', 'a2a,setup=steps,name=x', 'mcp,setup=tuned']")
	if got, want := armNames(p.Arms), "http mcp-sse mcp-sse-text x x-lean mcp-tuned"; got != want || !p.Ladder {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPlanFromBeforeSetupsKeepsItsSettings(t *testing.T) {
	var p Plan
	const stored = `{"arms": [{"protocol": "mcp", "options": {"response": "sse"}},
		{"protocol": "mcp", "url": "http://h"}, {"protocol": "a2a", "options": {"store": "sdk"}}]}`
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		t.Fatal(err)
	}
	p.AddFormerSettings()
	want := []arms.Options{{"response": "sse", "output": "text"}, nil, {"store": "sdk"}}
	if !slices.EqualFunc(p.Arms, want, func(a Arm, o arms.Options) bool { return maps.Equal(a.Options, o) }) {
		t.Errorf("got %+v", p.Arms)
	}
	calls := p.checkFormer(p.Arms[0])
	p.Conditions = []Condition{{Traffic: &Traffic{Script: true}}}
	if calls != nil || p.checkFormer(p.Arms[0]) == nil || p.checkFormer(p.Arms[1]) != nil {
		t.Error("only a script on a built-in server cannot be resumed")
	}
}

func TestEachArmGetsABaselineThatIsCalledAsItIs(t *testing.T) {
	for _, c := range [][2]string{
		{"[http, mcp, 'mcp,client=sdk', 'a2a,client=sdk']",
			"http mcp<http http-sdk-client<http mcp-sdk-client<http-sdk-client a2a<http-sdk-client"},
		{"[http, 'a2a,binding=grpc', 'mcp,http=2']", "http http-h2<http a2a<http-h2 mcp<http-h2"},
		{"[http, 'a2a,binding=grpc,client=sdk']", "http http-sdk-client-h2<http a2a<http-sdk-client-h2"},
		{"[http, 'http,http=2,name=mine', 'a2a,binding=grpc']", "http mine<http a2a<mine"},
		{"[http, 'mcp,url=http://h,client=sdk']", "http http-sdk-client<http mcp<http-sdk-client"},
		{"['http,client=sdk', mcp]", "http http-wire-client<http mcp<http-wire-client"},
		{"[http, 'mcp,runtime=node,client=sdk']",
			"http http-node http-sdk-client-node<http-node mcp-node<http-sdk-client-node"},
		// The way of calling is what these compare, or the plan has its own pairs, or no copy could be called so.
		{"[a2a, 'a2a,binding=grpc', 'a2a,client=sdk']", "a2a a2a-grpc<a2a a2a-sdk-client<a2a"},
		{"[http, 'mcp,client=sdk,baseline=http']", "http mcp<http"},
		{"[http, 'mcp,client=sdk']\nladder: true", "http mcp<http"},
		{"[http, 'a2a,binding=grpc']\nruntimes: python", "http-python a2a-python<http-python"},
	} {
		if got := pairing(readReal(t, "arms: "+c[0])); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}
