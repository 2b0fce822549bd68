package compare

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Threshold is the rise in a cost that matters, as a share of one. It is a flag's value.
type Threshold float64

// DefaultThreshold is 5%.
const DefaultThreshold Threshold = 0.05

func (t Threshold) String() string { return fmt.Sprintf("%.6g%%", 100*float64(t)) }

// Type names the value in help texts.
func (Threshold) Type() string { return "percent" }

// Set reads "5%" or "5". It refuses "0.05", which some mean as 5%.
func (t *Threshold) Set(text string) error {
	number, explicit := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 10_000; err != nil || !inRange {
		return errors.New("give a percentage from 0% to 10000%, such as 5%")
	}
	if !explicit && percent > 0 && percent < 1 {
		return fmt.Errorf("that could mean %s or %s; write one of those", Threshold(percent), Threshold(percent/100))
	}
	*t = Threshold(percent / 100)
	return nil
}
