package analysis

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func TestNoise(t *testing.T) {
	machine := func(stolen, others float64, ownServers bool) func(*store.Part, int) {
		return func(p *store.Part, _ int) {
			share := func(of float64) time.Duration { return time.Duration(2 * of * float64(p.Elapsed)) }
			p.Machine = &measure.MachineLoad{
				Cores: 2, Span: p.Elapsed, Stolen: share(stolen), Others: share(others),
				OthersIncludeServers: ownServers,
			}
		}
	}
	eachSample := func(edit func(s *measure.Sample, round int)) func(*store.Part, int) {
		return func(p *store.Part, round int) {
			for i := range p.Samples {
				edit(&p.Samples[i], round)
			}
		}
	}
	interrupted := func(rounds int) func(*store.Part, int) {
		return eachSample(func(s *measure.Sample, round int) {
			if s.Seq%12 == 0 && round <= rounds {
				s.Due -= ms
			}
		})
	}
	mostSlowed := eachSample(func(s *measure.Sample, _ int) { s.Done += time.Duration(min(s.Seq%25, 1)) * 3 * ms })
	coarseTimer := eachSample(func(s *measure.Sample, _ int) { s.Due -= time.Duration(s.Seq%10) * ms / 10 })
	ownLoad := func(p *store.Part, _ int) { p.DriverCPU = p.Elapsed }
	type edits = []func(*store.Part, int)
	for name, c := range map[string]struct {
		edits edits
		want  Disturbed
		says  string
	}{
		"a quiet virtual machine":    {edits: edits{machine(0.03, 0.07, false)}},
		"stolen time":                {edits{machine(0.1, 0, false)}, MedianDisturbed, "the host gave 9%"},
		"other programs":             {edits{machine(0, 0.5, false)}, MedianDisturbed, "other programs took 49%"},
		"a server at a local URL":    {edits: edits{machine(0, 0.5, true)}},
		"the samples alone":          {edits{interrupted(6)}, MedianDisturbed, "held the driver up"},
		"one disturbed round":        {edits: edits{interrupted(1)}},
		"a coarse timer":             {edits: edits{coarseTimer}},
		"the run's own load":         {edits: edits{interrupted(6), ownLoad}},
		"slow calls on a quiet host": {edits: edits{mostSlowed}},
		"few undisturbed calls":      {edits{machine(0, 0.5, false), mostSlowed}, FloorDisturbed, "no floor left"},
		"no core free":               {edits{machine(0, 0.95, false)}, FloorDisturbed, "no floor left"},
	} {
		s := summarise(t, analysistest.Make(analysistest.Header(analysistest.Short), func(b *store.Block) {
			for i := range b.Parts {
				for _, edit := range c.edits {
					edit(&b.Parts[i], b.Round)
				}
			}
		}))
		got := *cmp.Or(s.Cell(0, "heavy").Disturbed, new(Disturbed))
		told := strings.Join(Filter(s.Warnings, func(w string) bool { return strings.HasSuffix(w, "[noisy_machine]") }),
			"")
		if got != c.want || !strings.Contains(told, c.says) || (told == "") != (c.want == "") {
			t.Errorf("%s: got %q, %s", name, got, told)
		}
	}
}
