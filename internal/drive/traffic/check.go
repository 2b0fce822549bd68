package traffic

import (
	"fmt"

	"wirecost/arms"
	"wirecost/internal/server"
)

// mostChecked is how many inputs of a file are held against the tool's schema.
const mostChecked = 10_000

// Check holds the steps against what the running server and its client offer, and sends
// nothing. It returns why the arm cannot do them, or else warnings of inputs that are likely to be refused.
func (a *Arm) Check() (skip string, warnings []string) {
	if a.load.Traffic == nil {
		return "", nil
	}
	open := a.config.Session
	client, ok := open.Client.(arms.StepClient)
	if !ok {
		return "this client makes only the arm's own call, and no steps", nil
	}
	if _, ok := a.config.Launcher.(server.ColdStarter); !ok && a.load.Traffic.Has(arms.ActionStart) {
		return "step start: a cold start is timed only for a server on the driver's machine", nil
	}
	for _, step := range a.steps {
		for turn := 0; step.target.Call != nil && turn < min(max(len(step.Inputs), 1), mostChecked); turn++ {
			warning, err := client.Check(step.inTurn(turn).Numbered().Call)
			if err != nil {
				return open.Scrub(fmt.Sprintf("step %s: %v", step.Name, err)), nil
			}
			if warning == "" {
				continue
			}
			if len(step.Inputs) > 0 {
				warning = fmt.Sprintf("input %d of its file: %s", turn+1, warning)
			}
			warnings = append(warnings, open.Scrub(fmt.Sprintf("step %s: %s", step.Name, warning)))
			break
		}
	}
	return "", warnings
}
