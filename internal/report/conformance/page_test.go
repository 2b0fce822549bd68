package conformance

import (
	"slices"
	"strings"
	"testing"

	"wirecost/internal/check/probe"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

// twoAgents has an arm that keeps two promises, and one that breaks the first.
func twoAgents() *probe.Verdicts {
	v := &probe.Verdicts{
		Tool: "v0.0.0-20260102030405-0123456789ab", Machine: store.Machine{CPU: "some CPU", Cores: 2},
		Arms: []probe.Arm{
			{Name: "good", Protocol: "a2a", Runtime: "go 1.26", SDKName: "sdk", SDK: "v2",
				Options: []string{"store=lean"}},
			{Name: "bad", Protocol: "a2a", URL: "http://127.0.0.1:1"},
		},
	}
	for _, arm := range v.Arms {
		for _, id := range []string{"a2a-03", "a2a-04"} {
			outcome := probe.Holds.Because("all is well")
			if arm.Name == "bad" && id == "a2a-03" {
				outcome = probe.Fails.Because("anyone is served").Advise("Lock it.")
			}
			v.Checks = append(v.Checks, probe.Check{
				Arm: arm.Name, Promise: probe.Promise{ID: id, Title: "Promise " + id, Section: "7", Level: probe.Must},
				Outcome: outcome, Findings: []probe.Finding{{Interface: "rest 1.0", Outcome: outcome}},
			})
		}
	}
	return v
}

func TestThePageOpensWithWhatIsBrokenAndWhere(t *testing.T) {
	for _, format := range []string{"table", "markdown", "html"} {
		var out strings.Builder
		if err := Write(&out, page.Full(format), twoAgents()); err != nil {
			t.Fatal(err)
		}
		rest := strings.Join(strings.Fields(out.String()), " ")
		for _, next := range []string{
			"bad breaks 1 MUST of its specification.", "good breaks no MUST that was tested.", "a2a-03",
			"anyone is served", "Over rest 1.0, this breaks a MUST", "Lock it.", "on go 1.26 and sdk v2; store=lean",
			"127.0.0.1:1", "some CPU", "commit 0123456789ab", "FAILS",
		} {
			var found bool
			if _, rest, found = strings.Cut(rest, next); !found {
				t.Fatalf("%s lacks %q, or has it too early:\n%s", format, next, &out)
			}
		}
	}
}

func TestHoldsIsNeverRed(t *testing.T) {
	row := matrix(twoAgents().Checks).Table.Rows[0]
	holds, fails := slices.Index(row.Cells, "holds"), slices.Index(row.Cells, "FAILS")
	if row.Tone != page.Plain || row.Tones[holds] != page.Good || row.Tones[fails] != page.Bad {
		t.Errorf("got %+v", row)
	}
}

func TestTheExchangeThatDecidedStandsAloneAndIsMarked(t *testing.T) {
	finding := probe.Finding{Outcome: probe.Outcome{Verdict: probe.Fails, Summary: "gives -32603 for a finished task"},
		Evidence: []probe.Exchange{{Request: "start", Reply: "ok"}, {Request: "cancel", Reply: `{"code":-32603}`}}}
	check := probe.Check{Outcome: finding.Outcome, Findings: []probe.Finding{finding}}
	const want = "> cancel\n< {\"code\":»-32603«}\n✗ gives -32603 for a finished task"
	if got := brokenSection(check, "mine").Code; got != want {
		t.Errorf("got %q", got)
	}
}
