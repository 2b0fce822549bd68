package check

import (
	"strings"
	"testing"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

func TestTheGroundsOfAVerdictEndWithTheExchangeThatShowsIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		id, arm string
		fault   fault
		last    string
	}{
		{"a2a-03", hardened, on("X-Api-Key", admit), "X-API-Key: not-a-valid"}, // the probe goes on after it
		{"a2a-history", "a2a", nil, `"configuration":{"historyLength":0}`},
	} {
		result := checkThrough(t, c.arm, c.fault, live.Settings{Timeout: patient, Only: []string{c.id}})
		finding, exchanges := result.Checks[0].Grounds()
		if finding.Verdict != probe.Fails || !strings.Contains(exchanges[len(exchanges)-1].Request, c.last) {
			t.Errorf("%s: %+v after %+v", c.id, finding.Outcome, exchanges)
		}
	}
}
