package analysis

import (
	"wirecost/internal/analysis/units"
	"wirecost/internal/store"
)

// The metrics that only a survey has.
const (
	ColdStart  Metric = "start"
	ListTokens Metric = "list_tokens"
	ListBytes  Metric = "list_bytes"
)

// SurveyGate holds the metrics that decide between two surveys, unless others are asked for.
var SurveyGate = []Metric{ColdStart, ListTokens, Failures}

// surveyMetrics are compared as they stand, since the servers of one file are not each other's baselines.
var surveyMetrics = []MetricInfo{
	{Name: ColdStart, Label: "cold start", Unit: units.Time, Optional: true,
		Help: "In a survey, the time from launching a server to the end of its handshake.",
		read: fromInventory(func(i *store.Inventory) *float64 { return aboveZero(Micros(i.Start)) })},
	{Name: ListTokens, Label: "tool list tokens", Unit: units.Unit{Symbol: "tokens", Format: units.Count},
		Optional: true, Help: "In a survey, the estimated tokens of a server's tool list.",
		read: fromInventory(func(i *store.Inventory) *float64 { return new(float64(i.Tokens())) })},
	{Name: ListBytes, Label: "tool list bytes", Unit: units.Size, Optional: true,
		Help: "In a survey, the bytes of a server's tool list.",
		read: fromInventory(func(i *store.Inventory) *float64 { return new(float64(i.ListBytes)) })},
}

func fromInventory(read func(*store.Inventory) *float64) func(*part) *float64 {
	return func(p *part) *float64 {
		if p.Inventory == nil {
			return nil
		}
		return read(p.Inventory)
	}
}

// aboveZero returns nil for a figure that is stored as zero when it was not measured.
func aboveZero(value float64) *float64 {
	if value <= 0 {
		return nil
	}
	return &value
}
