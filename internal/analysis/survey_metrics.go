package analysis

import (
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// The metrics of a survey. A run has only ColdStart.
const (
	ColdStart     Metric = "start"
	ListTokens    Metric = "list_tokens"
	ListBytes     Metric = "list_bytes"
	ContextTokens Metric = "context_tokens"
)

// SurveyGate holds the metrics that decide between two surveys, unless others are asked for.
var SurveyGate = []Metric{ColdStart, ListTokens, ContextTokens, Failures}

// surveyMetrics are compared as they stand, since the servers of one file are not each other's baselines.
var surveyMetrics = []MetricInfo{
	{Name: ColdStart, Label: "cold start", Unit: units.Time, Optional: true,
		Help: "The time from launching a server to the end of a script with the step start. In a survey, it ends " +
			"with the handshake.",
		Gloss: "from a server's launch", read: coldStart, Harm: &Harm{Threshold: 0.1, Least: 10_000},
		only: func(c *cellData) bool {
			return inSurvey(c) && c.arm.Server().Origin != plan.AtURL || c.condition.Traffic.Has(arms.ActionStart)
		}},
	{Name: ListTokens, Label: "tool list tokens", Unit: units.Tokens, only: inSurvey,
		Gloss:    "what the list takes of a model's context, estimated",
		Optional: true, Help: "In a survey, the estimated tokens of a server's tool list.",
		read: fromInventory(func(i *store.Inventory) *float64 { return new(float64(i.Tokens())) })},
	{Name: ContextTokens, Label: "context tokens", Unit: units.Tokens, only: inSurvey, Optional: true,
		Gloss: "the list and the instructions",
		Help:  "In a survey, those of its instructions and tool list, for a client that loads them all.",
		read: fromInventory(func(i *store.Inventory) *float64 {
			if tokens := i.ContextTokens(); tokens != nil {
				return new(float64(*tokens))
			}
			return nil
		})},
	{Name: ListBytes, Label: "tool list bytes", Unit: units.Size, Optional: true, only: inSurvey,
		Help: "In a survey, the bytes of a server's tool list.",
		read: fromInventory(func(i *store.Inventory) *float64 { return new(float64(i.ListBytes)) })},
}

// fromInventory is the median of what the passes found.
func fromInventory(read func(*store.Inventory) *float64) figure {
	return func(parts []*part) *float64 { return medianOf(inventories(parts), read) }
}

func startTime(i *store.Inventory) time.Duration { return i.Start }

func coldStart(parts []*part) *float64 {
	if start := timingOf(inventories(parts), startTime); start != nil {
		return &start.P50
	} else if len(parts) > 0 && parts[0].cold {
		return quantileOf(latencies, 0.5)(parts)
	}
	return nil
}

func inSurvey(c *cellData) bool { return c.header.Survey != nil }

// aboveZero returns nil for a figure that is stored as zero when it was not measured.
func aboveZero(value float64) *float64 {
	if value <= 0 {
		return nil
	}
	return &value
}
