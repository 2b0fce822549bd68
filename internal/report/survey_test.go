package report

import (
	"testing"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
)

func TestASurveysAnswerClaimsOnlyWhatWasSeen(t *testing.T) {
	server := func(name string, tokens int) analysis.Surveyed {
		return analysis.Surveyed{Arm: name, Tools: new(1), ListTokens: &tokens}
	}
	v := view{Summary: &analysis.Summary{}, plan: &plan.Plan{Arms: []plan.Arm{
		{Name: "files", Command: []string{"/usr/bin/npx", "files"}},
		{Name: "notes", Command: []string{"npx.cmd", "notes"}},
		{Name: "time", Command: []string{"python/bin/time"}},
	}}}
	v.Survey = []analysis.Surveyed{server("files", 10), server("notes", 300), server("time", 20)}
	wantText(t, v.surveyAnswer(v.Survey[:2])[0], []string{"310 tokens", "the most to notes.", "leaves out 1 server"})
	lead := v.surveyLead(v.Survey)
	wantText(t, lead.Table.Rows[0].Cells[0]+" "+lead.Notes[0],
		[]string{"notes Tokens", "memory of files and notes include those of npx, which"})
	wantText(t, v.launched(v.Survey[2:]), nil, "include")
}
