package compare

import (
	"math"
	"strings"
	"testing"
)

func TestThreshold(t *testing.T) {
	for text, want := range map[string]float64{
		"5%": 0.05, "5": 0.05, "2.5 %": 0.025, "0.5%": 0.005, "0": 0,
	} {
		var got Threshold
		if err := got.Set(text); err != nil || math.Abs(float64(got)-want) > 1e-12 {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"0.05": "5% or 0.05%", "-5": "percentage", "NaN": "percentage", "5ms": "percentage", "": "percentage",
	} {
		if err := new(Threshold).Set(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
