package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"wirecost/internal/analysis/bisect"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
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
	// Cells are those that showed most clearly what was worse at the bad end.
	Cells []string `json:"cells"`
	// Tried starts with the bad end.
	Tried []Try `json:"tried"`
	// Interrupted says that the search was stopped before its end.
	Interrupted bool `json:"interrupted"`
	// Origin is that of the first gate, which set the bad end against the good one, and Options are what it judged by.
	compare.Origin
	Options compare.Options `json:"-"`
	// History has the commits after the good end, the oldest first.
	History  []bisect.Commit `json:"-"`
	Checkout string          `json:"-"`
}

// Try is one measurement of a commit against the good end.
type Try struct {
	Commit  string         `json:"commit"`
	Verdict bisect.Verdict `json:"verdict"`
	// Run is the stored run's folder. Reason says why a commit was skipped.
	Run    string `json:"run,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Change is the largest rise among those that made the verdict, and Cell is where it was measured.
	Cell    string           `json:"cell,omitempty"`
	Change  *compare.Change  `json:"change,omitempty"`
	Subject *compare.Subject `json:"-"`
	// Unexplained names the costs that are worse at the bad end and not at this bad commit.
	Unexplained []string `json:"unexplained,omitempty"`
}

// WriteBisection writes a bisection in one of the ResultFormats.
func WriteBisection(w io.Writer, format string, b Bisection) error {
	return writeResult(w, format, b, b.page)
}

func (b Bisection) page() page.Page {
	p := page.Page{
		Title:    "Which commit made it cost more?",
		Subtitle: fmt.Sprintf("%s, %s UTC", b.Checkout, startOf(b.Header)),
		Answer:   b.answer(), Facts: b.facts(), Lead: []page.Section{b.tried()},
	}
	if b.FirstBad == nil {
		p.Tone = page.Doubtful
	}
	candidates := page.Section{Title: "Candidates, the oldest first", Alert: true}
	if b.FirstBad == nil {
		for _, commit := range b.Candidates {
			candidates.Items = append(candidates.Items, b.name(commit))
		}
	}
	skipped, runs := page.Section{Title: "Why commits were skipped"}, page.Section{Title: "Stored runs"}
	for _, try := range b.Tried {
		if try.Reason != "" {
			reason := strings.Join(strings.Fields(try.Reason), " ")
			skipped.Items = append(skipped.Items, fmt.Sprintf("%.12s: %.400s", try.Commit, reason))
		} else {
			runs.Items = append(runs.Items, try.Run)
		}
	}
	p.Sections = append(p.Sections, candidates, skipped, runs)
	return p
}

// place is a commit's index in the history.
func (b Bisection) place(commit string) int {
	return slices.IndexFunc(b.History, func(c bisect.Commit) bool { return c.ID == commit })
}

func (b Bisection) name(commit string) string {
	return fmt.Sprintf("%.12s %s", commit, quoted(b.History[b.place(commit)].Subject))
}

// LoadAndClient names a cell of a bisection, in which the arms differ only in their commits and their clients.
func LoadAndClient(s *compare.Subject) string {
	if s.Arm.Client == plan.SDKClient {
		return quoted(s.Where()) + " through the SDK's client"
	}
	return quoted(s.Where())
}

func (b Bisection) answer() []string {
	threshold := b.Options.DescribeThresholds()
	if b.FirstBad != nil {
		answer := []string{"The first bad commit is " + b.name(*b.FirstBad) + "."}
		for _, try := range b.Tried {
			if try.Commit == *b.FirstBad && len(try.Unexplained) > 0 {
				answer = append(answer[:1], fmt.Sprintf("A later commit raised %s; to find it, search again with "+
					"--good %.12s.", strings.Join(try.Unexplained, " and "), try.Commit))
			}
		}
		return answer
	}
	var opening string
	switch left := len(b.Candidates); {
	case left > 0 && b.Interrupted:
		opening = fmt.Sprintf("The search was interrupted. The first bad commit is one of the %d candidates.", left)
	case left > 0:
		opening = fmt.Sprintf("The first bad commit is one of the %d candidates. They cannot be told apart, "+
			"since all but the last could not be built or were left undecided.", left)
	case b.Interrupted && len(b.Cells) > 0:
		opening = "The search was interrupted. Only the bad end was worse, and that was still to be confirmed."
	case len(b.Cells) > 0:
		opening = "No commit is named. The bad end was worse at first, but no other commit was, and it was not " +
			"shown to be worse a second time. The first verdict was chance, or its cause is in a load that was " +
			"left out."
	case b.Interrupted:
		opening = "The search was interrupted before the bad end was shown to be worse than the good one."
	case b.Tried[len(b.Tried)-1].Verdict == bisect.Undecided:
		opening = fmt.Sprintf("Nothing was searched: it is undecided whether the bad end is worse than the good one "+
			"by more than %s. Give it more --max-time, or see the gate's verdict with %s.", threshold,
			page.Command("bench", "compare", b.Tried[len(b.Tried)-1].Run))
	default:
		opening = fmt.Sprintf("Nothing was searched: the bad end is not worse than the good one by more than %s.",
			threshold)
	}
	return []string{opening}
}

func (b Bisection) facts() []page.Fact {
	subject := page.Fact{Name: "Server", Value: page.Command(b.Header.Plan.Arms[0].Command...)}
	if server := b.Header.Servers[0]; server.SDK != "" {
		subject = page.Fact{Name: "SDK", Value: server.SDK + ", on " + cmp.Or(server.RuntimeVersion, server.Go)}
	}
	facts := []page.Fact{
		subject,
		{Name: "Searched", Value: fmt.Sprintf("%s after the good end, %.12s, up to the bad end, %.12s",
			counted(len(b.History), "commit"), b.Good, b.Bad),
			Short: fmt.Sprintf("%s after %.12s", counted(len(b.History), "commit"), b.Good)},
		{Name: "Bad means", Value: "against the good end, " + describeGate(b.Options)},
	}
	if len(b.Cells) > 0 {
		facts = append(facts, page.Fact{Name: "Worse at the bad end",
			Value: strings.Join(b.Cells, "; ") + ". The other commits were judged by that alone."})
	}
	return slices.Concat(facts, loadFacts(&b.Header.Plan), placeFacts(b.Header))
}

var bisectTones = map[bisect.Verdict]page.Tone{
	bisect.Good: page.Good, bisect.Bad: page.Bad, bisect.Undecided: page.Doubtful,
}

// tried is in the order of the history, in which good commits come before bad ones.
func (b Bisection) tried() page.Section {
	tries := slices.Clone(b.Tried)
	slices.SortStableFunc(tries, func(x, y Try) int { return b.place(x.Commit) - b.place(y.Commit) })
	table := page.NewTable("commit", "subject", "verdict", "change", "of")
	table.Columns[3].Numeric = true
	for i, try := range tries {
		verdict, change, where := string(try.Verdict), units.Missing, ""
		if i > 0 && tries[i-1].Commit == try.Commit {
			verdict += ", tried again"
		}
		if c := try.Change; c != nil {
			change, where = formatChange(c.Metric, c.Size), c.Label()+" in "+LoadAndClient(try.Subject)
		}
		table.Add(fmt.Sprintf("%.12s", try.Commit), b.History[b.place(try.Commit)].Subject,
			verdict, change, where).Tone = bisectTones[try.Verdict]
	}
	return page.Section{Title: "The commits that were tried, the oldest first", Table: table, Notes: []string{
		"change is the largest rise against the good end, not against the parent. A cost that crept in is laid to " +
			"the commit at which it passed the threshold.",
	}}
}
