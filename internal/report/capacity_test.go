package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
)

func TestARateThatTheDriverLimitedIsOnlyALowerBound(t *testing.T) {
	cell := analysis.CapacityCell{Arm: "a", Rate: 12_345, Limit: analysis.DriverLimit}
	cell.Sizing = &analysis.Sizing{Replicas: 11, Held: true}
	result := &analysis.Capacity{Cells: []analysis.CapacityCell{cell}, Target: 1e5, Header: new(analysistest.Header())}
	var text strings.Builder
	if err := WriteCapacity(&text, "markdown", result); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"at least 12,300", "at most 11", "was the limit for a", "No cores or memory for a"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &text)
		}
	}
}
