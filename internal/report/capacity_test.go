package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/analysistest"
)

func TestARateThatTheDriverLimitedIsOnlyALowerBound(t *testing.T) {
	cell := analysis.CapacityCell{Arm: "a", Rate: 12_345, Limit: analysis.DriverLimit}
	result := &analysis.Capacity{Cells: []analysis.CapacityCell{cell}, Header: new(analysistest.Header())}
	answer := strings.Join(capacityPage(result).Answer, " ")
	for _, want := range []string{"a holds at least 12,300 a second", "was the limit for a"} {
		if !strings.Contains(answer, want) {
			t.Error(answer)
		}
	}
}
