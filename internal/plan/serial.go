package plan

import (
	"slices"
	"time"
)

// serialRate stands for "rate: serial" among a scenario's rates.
const serialRate = -1

// What scatter a serial load has lies between processes, so its rounds are many and short. A server that is not
// built in or not compiled takes far longer to start than to measure, and gets fewer and longer ones.
const (
	quickSerialRounds, quickSerialTime = 40, 50 * time.Millisecond
	slowSerialRounds, slowSerialTime   = 12, 250 * time.Millisecond
)

// serialDefaults returns the rounds of a plan whose loads are all serial, and the measured time for each arm.
func (p *Plan) serialDefaults() (rounds int, perArm time.Duration) {
	startsSlowly := func(arm Arm) bool { return arm.Language() == nil || arm.Language().Compiler == "" }
	if slices.ContainsFunc(p.Arms, startsSlowly) {
		return slowSerialRounds, slowSerialTime
	}
	return quickSerialRounds, quickSerialTime
}

// defaultDuration is the measured time of a condition for which the plan names none.
func (p *Plan) defaultDuration(c Condition) time.Duration {
	if !c.Serial {
		return defaultDuration
	}
	all := make([]int, len(p.Arms))
	for i := range all {
		all[i] = i
	}
	largest := slices.MaxFunc(p.Windows(c, all), func(a, b []int) int { return len(a) - len(b) })
	_, perArm := p.serialDefaults()
	return perArm * time.Duration(len(largest))
}

// Unpaced reports whether the load is as much as its slots take, so that its rate is a result.
func (c Condition) Unpaced() bool { return c.Rate == 0 && !c.Serial }

// RateName writes the condition's rate as a plan would.
func (c Condition) RateName() string {
	if c.Serial {
		return "serial"
	}
	return FormatRate(c.Rate)
}
