package analysis

import (
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// stopped stops the driver from 1 s to 3 s of the second round. It then finds the results that were in flight, and
// sends all that fell due meanwhile, which queues for its slots.
func stopped(recorded bool) func(*store.Block) {
	const from, to = time.Second, 3 * time.Second
	return func(b *store.Block) {
		for arm := 0; b.Round == 2 && arm < len(b.Parts); arm++ {
			if recorded {
				b.Parts[arm].DriverStalls = []measure.Stall{{From: from, To: to}}
			}
			samplesOf(arm, func(s *measure.Sample) {
				switch service := s.Service(); {
				case s.Due == from:
					s.Done = to
				case s.Due > from && s.Due <= to:
					s.Wait = (s.Due - from) / 20
					s.Sent = to + s.Wait
					s.Done = s.Sent + service
				}
			})(b)
		}
	}
}

func TestAStoppedDriverIsNotBlamedOnTheServer(t *testing.T) {
	condition := analysistest.Short
	condition.Duration = 4 * time.Second
	s := summarise(t, analysistest.Make(analysistest.Header(condition), stopped(true)))
	const want = "the driver did not run for 2.00 s in round 2, which is not the server's doing; " +
		"its stalls delayed 201 of 2400 results"
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], want) {
		t.Errorf("the warnings are %q", s.Warnings)
	}
	if cell := s.Cell(0, "heavy"); cell.Latency.Max > 10_000 || cell.SendLag.Max < 1.9e6 || cell.OK != 2400 {
		t.Errorf("%d results with the latency %+v and the send lag %+v", cell.OK, cell.Latency, cell.SendLag)
	}

	codes, messages := shapeFindings(summarise(t, analysistest.Make(analysistest.Header(condition), stopped(false))))
	if codes != strings.Repeat("driver_late ", 3)+"driver_late" || !strings.Contains(messages, "1.99 s late") {
		t.Errorf("without a record of the stall, %q:\n%s", codes, messages)
	}
}

func TestARoundThatIsAllStallKeepsItsTimes(t *testing.T) {
	header := analysistest.Header(analysistest.Short)
	header.Plan.Rounds = 1
	s := summarise(t, analysistest.Make(header, heavy(func(p *store.Part) {
		p.DriverStalls = []measure.Stall{{To: 2 * time.Second}}
	})))
	if _, messages := shapeFindings(s); s.Cell(0, "heavy").Latency == nil || !strings.Contains(messages, "except") {
		t.Errorf("got %+v and %s", s.Cell(0, "heavy"), messages)
	}
}

func TestRateMissed(t *testing.T) {
	// serves makes a server that takes one call at a time.
	serves := func(rate time.Duration) func(*store.Block) {
		return samplesOf(3, func(s *measure.Sample) { s.Done = max(s.Done, time.Duration(s.Seq+1)*time.Second/rate) })
	}
	every := func(n int, outcome string) func(*store.Block) {
		return samplesOf(3, func(s *measure.Sample) {
			if s.Seq%n == 0 {
				s.Outcome = outcome
			}
		})
	}
	for name, c := range map[string]struct {
		edit func(*store.Block)
		want string
	}{
		"half the rate":       {serves(50), "100 operations a second were offered and only 50.3 achieved"},
		"a tenth short":       {serves(90), "only 90.6 achieved"},
		"a fifth is shed":     {every(5, measure.Shed), "only 80"},
		"just enough":         {serves(101), ""},
		"a fifth fails":       {every(5, "timeout"), ""},
		"slow, but in step":   {someSlower(0, time.Second, 0), ""},
		"some slow to finish": {someSlower(35, 0, time.Second), ""},
	} {
		got := ""
		for _, f := range summarise(t, analysistest.Make(analysistest.Header(analysistest.Short), c.edit)).Findings {
			if f.Code == "rate_missed" {
				got = f.Message
			}
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
