package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pairing writes each arm as NAME, or as NAME<BASELINE.
func pairing(p *Plan) string {
	var words []string
	for i, arm := range p.Arms {
		if baseline, paired := p.BaselineOf(i); paired {
			arm.Name += "<" + p.Arms[baseline].Name
		}
		words = append(words, arm.Name)
	}
	return strings.Join(words, " ")
}

func TestEachArmIsPairedWithinItsRuntime(t *testing.T) {
	for _, c := range [][2]string{
		{"arms: [bare, rich]", "bare control<bare rich<bare"},
		{"runtimes: go", "bare control<bare rich<bare"},
		{"runtimes: [go, Python]",
			"bare control<bare rich<bare bare-python control-python<bare-python rich-python<bare-python"},
		{"runtimes: node", "bare-node control-node<bare-node rich-node<bare-node"},
		{"control: off\narms: [bare, 'rich,runtime=node']", "bare bare-node rich-node<bare-node"},
		{"control: off\narms: [rich, 'rich,runtime=node']", "rich rich-node<rich"},
		{"control: off\narms: [bare, 'rich,runtime=node,baseline=bare']", "bare rich-node<bare"},
		{"control: off\narms: ['rich,runtime=python,sdk=2.0', 'rich,runtime=python,sdk=latest']",
			"rich-2.0-python rich-latest-python<rich-2.0-python"},
		{"control: off\nruntimes: [go, node]\narms: [bare, 'rich,name=a', 'rich,name=b,baseline=a']",
			"bare a<bare b<a bare-node a-node<bare-node b-node<a-node"},
		{"control: off\nruntimes: [go, node]\narms: [bare, 'rich,name=mine,url=http://h', rich]",
			"bare mine<bare rich<bare bare-node rich-node<bare-node"},
	} {
		if got := pairing(&read(t, c[0], Overrides{}).Plan); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMistakesInPairsAndRuntimes(t *testing.T) {
	for _, c := range [][2]string{
		{"arms: [bare, 'rich,baseline=bear']", `baseline: "bear" is not the name of an arm; did you mean "bare"?`},
		{"arms: ['bare,baseline=rich', rich]", "the first arm is a baseline"},
		{"arms: [bare, 'rich,baseline=rich']", "names the arm itself"},
		{"arms: [bare, 'rich,name=a,baseline=b', 'rich,name=b,baseline=a']", "in a circle"},
		{"runtimes: [go, node]\narms: 'rich,sdk=v1.8.0'", "belongs to one runtime"},
		{"arms: 'rich,url=http://h,runtime=go'", "runtime: applies to the built-in server"},
		{"runtimes: pyhton", `did you mean "python"?`},
		{"arms: 'rich,runtime=node,sdk=nowhere'", "is not a version such as 2.0.0"},
		{"arms: 'rich,sdk=.@--orphan'", "cannot start with -"},
	} {
		wantRefusal(t, c[0], Overrides{}, c[1])
	}
	wantRefusal(t, "", Overrides{Runtime: []string{"go,ruby"}}, `--runtime: "ruby" is not`)
}

func TestWindowsHoldTheirBaselines(t *testing.T) {
	for _, c := range [][2]string{
		{"runtimes: [go, node]\ngroup: 100", "[[0 1 2] [3 4 5]]"},
		{"runtimes: [go, node]\ngroup: 2", "[[0 1] [0 2] [3 4] [3 5]]"},
		{"runtimes: [go, node]\nschedule: sequential", "[[0] [1] [2] [3] [4] [5]]"},
		{"group: 3\narms: [bare, 'rich,name=a', 'rich,baseline=a']", "[[0 1 2] [2 3]]"},
	} {
		p := &read(t, c[0], Overrides{}).Plan
		if got := fmt.Sprint(p.Windows(p.Conditions[0], p.Able(toys, p.Conditions[0]))); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestACheckoutAtARef(t *testing.T) {
	checkout := filepath.Join(t.TempDir(), "@scope", "sdk@2")
	if err := os.MkdirAll(checkout, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{"", "main", "feature/x", "HEAD@{1}"} {
		arm, err := ParseArm(toys, "rich,runtime=node,sdk="+strings.TrimSuffix(checkout+"@"+ref, "@"))
		if err != nil || arm.SDK != checkout || arm.SDKRef != ref {
			t.Errorf("%q: got %q at %q, %v", ref, arm.SDK, arm.SDKRef, err)
		}
	}
}

func TestAnArmFromAClientsFileIsNotCopiedToRuntimes(t *testing.T) {
	source, err := specNode("--arm", "mcp,config=mcp.json,server=files")
	if err != nil {
		t.Fatal(err)
	}
	copies, err := copyToRuntimes([]armSource{{node: source}}, []Runtime{Go, "python"})
	if err != nil || len(copies) != 1 || copies[0].find("runtime") != nil {
		t.Errorf("got %d copies, %v", len(copies), err)
	}
}
