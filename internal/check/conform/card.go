package conform

import (
	"errors"
	"strings"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

// judgeCard judges the outcome of fetching the card.
func judgeCard(card *agent.Card, err error) probe.Outcome {
	switch {
	case errors.Is(err, agent.ErrElsewhere):
		return probe.Untested.Because("fetching the card gives %v", err).
			Advise("Check that host as an arm of its own, or set follow=yes to go there without credentials.")
	case err != nil:
		return probe.StepFailed("fetching the card", err)
	case len(card.Missing()) > 0:
		return probe.Fails.Because("the card lacks %s", strings.Join(card.Missing(), ", ")).
			Advise("Add these required fields to the card.")
	case strings.HasSuffix(card.Address.Path, message.OldCardPath):
		return probe.Conditional.Because("the card is at %s, its place before 0.3", message.OldCardPath)
	case !strings.HasSuffix(card.Address.Path, message.CardPath):
		return probe.Conditional.Because("the card is at the address that the arm names, not at the well-known path")
	case len(card.Supported) > 0 && min(len(card.Skills), len(card.InputModes), len(card.OutputModes)) == 0:
		// Section 5.7 wants an element in each required list, but the example in 8.4.1 has no skills.
		return probe.Conditional.Because("the card's skills or default modes are empty, which some clients refuse").
			Advise("List at least one of each.")
	}
	return probe.Holds.Because("the card has every required field")
}
