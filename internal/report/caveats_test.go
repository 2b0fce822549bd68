package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis/analysistest"
	"wirecost/internal/plan"
)

func TestNoSentenceContradictsAnOddRound(t *testing.T) {
	usual, odd := []float64{600, 610, 590}, []float64{600, 610, 590, 20_600, 605, 595}
	for _, oddArm := range []string{"", "base", plan.ControlName, "mine"} {
		var run analysistest.Planted
		for _, name := range []string{"base", plan.ControlName, "mine"} {
			arm := analysistest.Arm{Name: name, Micros: usual}
			if name == oddArm {
				arm.Micros = odd
			}
			run.Arms = append(run.Arms, arm)
		}
		text := strings.Join(strings.Fields(render(t, run.Make(), "table")), " ")
		bounded := strings.Contains(text, "could hide") || strings.Contains(text, "came within")
		named := strings.Contains(text, "But "+oddArm+" had a median latency of 20.6 ms in round 4.")
		if bounded != (oddArm == "") || named != (oddArm != "") {
			t.Errorf("with an odd round of %q:\n%s", oddArm, text)
		}
	}
}
