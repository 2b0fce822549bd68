package analysis

import (
	"slices"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// oneArm is a run of one arm whose three rounds have the same samples.
type oneArm struct {
	condition plan.Condition
	samples   []measure.Sample
}

func (r oneArm) Complete() bool { return true }

func (r oneArm) Contents() (*store.Header, []store.Key) {
	p := plan.Plan{Rounds: 3, Arms: []plan.Arm{{Name: "a"}}, Conditions: []plan.Condition{r.condition}}
	return &store.Header{Plan: p}, []store.Key{{Round: 1}, {Round: 2}, {Round: 3}}
}

func (r oneArm) Block(key store.Key) (store.Block, error) {
	return store.Block{Key: key, Parts: []store.Part{{Arm: "a", Elapsed: time.Second, Samples: r.samples}}}, nil
}

// warningsOf returns the codes of the warnings for 100 operations, each of which starts on time.
func warningsOf(
	t *testing.T, traffic *plan.Traffic, operation func(seq int) (time.Duration, *measure.Detail),
) []string {
	t.Helper()
	run := oneArm{condition: plan.Condition{Mode: arms.Blocking, Rate: 100, Duration: time.Second, Traffic: traffic}}
	for seq := range 100 {
		due := time.Duration(seq) * 10 * time.Millisecond
		took, detail := operation(seq)
		run.samples = append(run.samples,
			measure.Sample{Seq: seq, Due: due, Sent: due, Done: due + took, Outcome: measure.OK, Detail: detail})
	}
	summary, err := Of(run)
	if err != nil {
		t.Fatal(err)
	}
	var codes []string
	for _, finding := range summary.Findings {
		if finding.Level == Warning {
			codes = append(codes, finding.Code)
		}
	}
	return codes
}

func TestAMixHasTwoSpeedsOnlyWithinOneCall(t *testing.T) {
	mix := &plan.Traffic{Steps: []plan.Step{{Name: "a", Action: arms.ActionCall}, {Name: "b", Action: arms.ActionCall}}}
	for period, want := range map[int][]string{1: nil, 2: {"two_speeds", "two_speeds"}} {
		got := warningsOf(t, mix, func(seq int) (time.Duration, *measure.Detail) {
			return time.Duration(1+29*(seq/period%2)) * time.Millisecond, &measure.Detail{Call: mix.Steps[seq%2].Name}
		})
		if !slices.Equal(got, want) {
			t.Errorf("with a change of speed after %d operations: %v", period, got)
		}
	}
}

func TestPausesAndSumsOfStepsRaiseNoWarning(t *testing.T) {
	const each = 20 * time.Millisecond // two of them are as long as a delayed ACK
	script := &plan.Traffic{Script: true, Steps: []plan.Step{{Name: "a", Action: arms.ActionCall, Repeat: 2}}}
	step := measure.Sample{Done: each, Outcome: measure.OK, Detail: &measure.Detail{Call: "a"}}
	got := warningsOf(t, script, func(seq int) (time.Duration, *measure.Detail) {
		pause := time.Duration(seq) * each
		return 2*each + pause, &measure.Detail{Untimed: pause, Steps: []measure.Sample{step, step}}
	})
	if got != nil {
		t.Error(got)
	}
}
