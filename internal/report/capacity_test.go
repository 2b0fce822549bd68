package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
)

func TestARateThatTheDriverLimitedIsOnlyALowerBound(t *testing.T) {
	cell := analysis.CapacityCell{Arm: "a", Rate: 12_345, Limit: analysis.DriverLimit}
	answer := strings.Join(capacityPage(&analysis.Capacity{Cells: []analysis.CapacityCell{cell}}).Answer, " ")
	for _, want := range []string{"a holds at least 12,300 a second", "The driver was the limit for a"} {
		if !strings.Contains(answer, want) {
			t.Error(answer)
		}
	}
}
