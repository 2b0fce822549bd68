package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis/bisect"
	"wirecost/internal/report/page"
)

func TestABisectionSaysHowItEnded(t *testing.T) {
	gate, _ := judge(t, nil, of(taking("good", 600), taking("tried", 900)))
	pair := gate.Cells[0]
	try := func(commit string, verdict bisect.Verdict) Try {
		return Try{Commit: commit, Verdict: verdict, Run: "r", Change: &pair.Changes[0], Subject: pair.After}
	}
	skipped := Try{Commit: "b", Verdict: bisect.Skipped, Reason: "does not\nbuild"}
	for says, b := range map[string]Bisection{
		"The first bad commit is b “second”.": {
			FirstBad: new("b"), Tried: []Try{try("c", bisect.Bad), try("a", bisect.Good), try("b", bisect.Bad)},
		},
		"one of the 2 candidates. They cannot be told apart": {
			Candidates: []string{"b", "c"}, Tried: []Try{try("c", bisect.Bad), try("a", bisect.Good), skipped},
		},
		"was interrupted. The first bad commit is one of the 3": {
			Candidates: []string{"a", "b", "c"}, Interrupted: true, Tried: []Try{try("c", bisect.Bad)},
		},
		"No commit is named. The bad end was worse at first": {
			Cells: []string{"p50"}, Tried: []Try{try("c", bisect.Bad), try("b", bisect.Good), try("c", bisect.Good)},
		},
		"it is undecided whether the bad end is worse": {Tried: []Try{try("c", bisect.Undecided)}},
		"the bad end is not worse than the good one":   {Tried: []Try{try("c", bisect.Good)}},
	} {
		b.Good, b.Bad, b.Origin, b.Options = "0", "c", gate.Origins[0], gate.Options
		b.History = []bisect.Commit{
			{ID: "a", Subject: "first"}, {ID: "b", Subject: "second"}, {ID: "c", Subject: "third"},
		}
		var out strings.Builder
		if err := WriteBisection(&out, page.Full("table"), b); err != nil {
			t.Fatal(err)
		}
		wantText(t, out.String(), []string{says, "+50.0% p50 in “short”", "usual, 2 cores"})
	}
}
