package store

import (
	"testing"
	"time"

	"wirecost/internal/plan"
)

func TestWhatAnOlderRunHadLearntMovesBesideItsPlan(t *testing.T) {
	steps := &plan.Traffic{Steps: []plan.Step{{InputsFile: "inputs.jsonl"}}}
	header := Header{Format: 2, Plan: plan.Plan{Rounds: 3, Conditions: []plan.Condition{
		{Scenario: "slow", Concurrency: 113, DefaultConcurrency: 16},
		{Scenario: "mix", Concurrency: 8, Rate: 10, Duration: 2 * time.Second, Warmup: time.Second, Traffic: steps},
	}}}
	header.migrate()
	if header.Plan.Conditions[0].Concurrency != 16 || header.Condition(0).Concurrency != 113 ||
		header.Condition(1).Concurrency != 8 || header.Used["mix"].Measured != 90 || header.Format != Format {
		t.Errorf("got %+v", header)
	}
}
