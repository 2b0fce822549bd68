package plan_test

import (
	"slices"
	"testing"

	"wirecost/internal/plan"
	"wirecost/internal/registry"
)

func TestOfficialGoClientsAreProcessesTogetherOrNotAtAll(t *testing.T) {
	for last, want := range map[string][]bool{
		"mcp,client=sdk,sdk=v1.8.0": {true, true, true, false, false, false, true},
		"mcp,sdk=v1.8.0":            {false, false, false, false, false, false, false},
	} {
		specs := []string{"http,client=sdk", "a2a,client=sdk", "a2a", "mcp,client=sdk,url=http://example.invalid", last}
		p, _, err := plan.Load(registry.Protocols(), "quick", plan.Overrides{Arms: specs})
		if err != nil {
			t.Fatal(err)
		}
		var got []bool
		for _, arm := range p.Arms { // the second is the control, and the fourth a baseline with the wire client
			got = append(got, arm.HasClientProcess())
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s: got %v, want %v", last, got, want)
		}
	}
}
