package compare

import (
	"path/filepath"
	"strings"

	"wirecost/internal/plan"
)

// matchArms maps the names of older arms to those of the newer arms that stand
// for them. Each way of matching gets the arms that the ways before it left,
// and matches only where it leaves no choice.
func matchArms(older, newer []plan.Arm) map[string]string {
	ways := []func(a, b plan.Arm) bool{
		func(a, b plan.Arm) bool { return a.Name == b.Name },
		func(a, b plan.Arm) bool { return NameWithoutSDK(a) == NameWithoutSDK(b) },
		func(a, b plan.Arm) bool { return a.SDK+a.Source == b.SDK+b.Source && len(armChanges(a, b)) == 0 },
		func(a, b plan.Arm) bool { return len(armChanges(a, b)) == 0 },
	}
	successor, taken := map[string]string{}, map[string]bool{}
	for _, alike := range ways {
		choices, claims := map[string][]string{}, map[string]int{}
		for _, a := range older {
			for _, b := range newer {
				// Two entries of a client's file are stored alike, but for their names.
				sameEntry := a.Name == b.Name || a.From.Server == b.From.Server
				if successor[a.Name] == "" && !taken[b.Name] && sameEntry && alike(a, b) {
					choices[a.Name] = append(choices[a.Name], b.Name)
					claims[b.Name]++
				}
			}
		}
		for name, choice := range choices {
			if len(choice) == 1 && claims[choice[0]] == 1 {
				successor[name], taken[choice[0]] = choice[0], true
			}
		}
	}
	return successor
}

// NameWithoutSDK is the name that an arm keeps from one SDK version to the next.
func NameWithoutSDK(arm plan.Arm) string {
	if arm.SDK+arm.Source == "" {
		return arm.Name
	}
	word := "-" + filepath.Base(arm.SDK+arm.Source)
	if _, _, ref := arm.Checkout(); ref != "" {
		word += "@" + ref
	}
	return strings.Replace(arm.Name, word, "", 1)
}
