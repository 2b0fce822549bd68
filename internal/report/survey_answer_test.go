package report

import (
	"strings"
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

func TestASurveysAnswerClaimsOnlyWhatWasSeen(t *testing.T) {
	server := func(name string, start, margin, memory float64) analysis.Surveyed {
		return analysis.Surveyed{Arm: name, Tools: new(1), ListTokens: new(10), Memory: &memory,
			Start: &analysis.Timing{P50: start, Low: new(start - margin), High: new(start + margin)}}
	}
	v := view{Summary: &analysis.Summary{}, plan: &plan.Plan{Arms: []plan.Arm{
		{Name: "files", Command: []string{"/usr/bin/npx", "files"}},
		{Name: "notes", Command: []string{"npx.cmd", "notes"}},
		{Name: "time", Command: []string{"python/bin/time"}},
	}}}
	answer := func(servers ...analysis.Surveyed) string { return strings.Join(v.surveyAnswer(servers), " ") }

	wantText(t, answer(server("files", 8e5, 5e4, 147<<20), server("notes", 8.2e5, 5e4, 147<<20+100),
		server("time", 8.6e5, 5e4, 60<<20)), []string{
		"to 860 ms (time), a difference that may be noise.", "147 MiB (files and notes).",
		"the memory of files and notes include those of npx, which",
	})
	wantText(t, answer(server("files", 3e5, 5e4, 68<<20), server("time", 8.6e5, 5e4, 60<<20)),
		[]string{"to 860 ms (time). ", "68.0 MiB (files)."})
	wantText(t, answer(server("time", 8.6e5, 5e4, 60<<20)), nil, "include those of")
}
