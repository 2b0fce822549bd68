package pace

import (
	"math"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/tokens"
)

// fixedResults is a script whose steps have these results. The last step fails.
type fixedResults []string

func (fixedResults) Drawn(int) string { return "" }

func (results fixedResults) Perform(pass *Pass) {
	for i, result := range results {
		outcome := &Outcome{Sent: time.Now(), Done: time.Now(), Result: result}
		if i == len(results)-1 {
			outcome.Failure = arms.Fail(arms.WrongResult, nil, "wrong")
		}
		pass.Note(i, &Target{}, outcome)
	}
}

func TestEachStepHasTheTokensOfItsRightResults(t *testing.T) {
	results := fixedResults{"one two three", "1, 2, 3, 4, 5", "a wrong result"}
	traffic := &plan.Traffic{Script: true, Steps: make([]plan.Step, len(results))}
	condition := plan.Condition{Rate: 1000, Duration: 40 * time.Millisecond, Concurrency: 4, Traffic: traffic}
	record, err := Window(t.Context(), Load{Condition: condition, MaxWait: time.Minute},
		[]Target{{Traffic: results}}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	got := record.Targets[0]
	got.CountTokens()
	first, second := 40*float64(tokens.Count(results[0])), 40*float64(tokens.Count(results[1]))
	for count, want := range map[*float64]float64{
		got.Calls[0].Tokens: first, got.Calls[1].Tokens: second, got.Calls[2].Tokens: 0,
		got.Replies.Tokens: first + second,
	} {
		if math.Abs(*count-want) > 1e-6 {
			t.Errorf("counted %v tokens, want %v", *count, want)
		}
	}
}
