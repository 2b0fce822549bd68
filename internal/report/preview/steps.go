package preview

import (
	"fmt"
	"strings"

	"wirecost/internal/plan"
)

// stepItems describes each step of a script or call of a mix, which must be without its secrets.
func stepItems(traffic *plan.Traffic) (items []string) {
	if traffic == nil {
		return nil
	}
	var weights float64
	for _, step := range traffic.Steps {
		weights += step.Weight
	}
	for _, step := range traffic.Steps {
		words := []string{strings.TrimSpace(string(step.Action) + " " + step.Target)}
		add := func(wanted bool, format string, values ...any) {
			if wanted {
				words = append(words, fmt.Sprintf(format, values...))
			}
		}
		add(step.Name != string(step.Action) && step.Name != step.Target, "named %s", step.Name)
		add(step.Pause > 0, "%v", step.Pause)
		add(step.Repeat > 1, "%d times", step.Repeat)
		add(!traffic.Script, "%.3g%% of the calls", 100*step.Weight/weights)
		add(step.Input != nil, "input %s", step.Input)
		add(step.InputsFile != "", "inputs from %s", step.InputsFile)
		add(step.Expect != "", "expect %s", step.Expect)
		items = append(items, strings.Join(words, ", "))
	}
	return items
}
