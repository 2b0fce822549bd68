package report

import (
	"fmt"
	"io"
	"strings"

	"wirecost/internal/analysis/bisect"
	"wirecost/internal/report/page"
)

// Bisection is the result of bench bisect. Its JSON form is the output of --format json.
type Bisection struct {
	Format int `json:"format"`
	// Good, Bad, FirstBad and Candidates are the full ids of commits.
	Good       string   `json:"good"`
	Bad        string   `json:"bad"`
	FirstBad   *string  `json:"first_bad"`
	Candidates []string `json:"candidates"`
	// Cells are those that were worse at the bad end.
	Cells []string `json:"cells"`
	// Tried starts with the bad end.
	Tried []Try `json:"tried"`
	// Subjects holds the first line of each commit's message.
	Subjects map[string]string `json:"-"`
}

// Try is one measurement of a commit against the good end.
type Try struct {
	Commit  string         `json:"commit"`
	Verdict bisect.Verdict `json:"verdict"`
	// Run is the stored run's folder. Reason says why a commit was skipped.
	Run    string `json:"run,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// WriteBisection writes a bisection as "json", or in a format of a page.
func WriteBisection(w io.Writer, format string, b Bisection) error {
	if format == "json" {
		return page.JSON(w, b)
	}
	name := func(commit string) string { return fmt.Sprintf("%.12s %s", commit, b.Subjects[commit]) }
	tried := page.Section{Title: "Tried", Table: page.NewTable("commit", "verdict", "run")}
	tones := map[bisect.Verdict]page.Tone{bisect.Good: page.Good, bisect.Bad: page.Bad, bisect.Undecided: page.Doubtful}
	for _, try := range b.Tried {
		tried.Table.Add(name(try.Commit), string(try.Verdict), try.Run).Tone = tones[try.Verdict]
		if try.Reason != "" {
			tried.Notes = append(tried.Notes, fmt.Sprintf("%.12s: %.400s", try.Commit,
				strings.Join(strings.Fields(try.Reason), " ")))
		}
	}
	result := page.Page{Title: fmt.Sprintf("Bisection from %.12s to %.12s", b.Good, b.Bad)}
	if len(b.Cells) > 0 {
		result.Sections = append(result.Sections, page.Section{Title: "Worse at the bad end", Items: b.Cells})
	}
	result.Sections = append(result.Sections, tried)
	switch {
	case b.FirstBad != nil:
		result.Answer = []string{"The first bad commit is " + name(*b.FirstBad)}
	case len(b.Candidates) > 0:
		left := page.Section{Title: "Candidates", Alert: true}
		for _, commit := range b.Candidates {
			left.Items = append(left.Items, name(commit))
		}
		result.Sections = append(result.Sections, left)
		result.Answer = []string{fmt.Sprintf("The first bad commit is one of these %d.", len(b.Candidates))}
	default:
		result.Answer = []string{"The bad end was not shown to be worse than the good one, so nothing was searched."}
	}
	return page.Write(w, format, result)
}
