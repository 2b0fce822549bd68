// Package probe holds what probes find, as data. It sends nothing, and knows no agent protocol.
//
// A probe's Outcome on one interface, with the Exchanges behind it, is a Finding. Conclude joins the findings of all
// interfaces into the Check of one Promise, and Verdicts holds the checks of all arms.
package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Verdict says whether a promise was kept.
type Verdict string

// The verdicts.
const (
	Holds       Verdict = "holds"
	Conditional Verdict = "conditional" // kept in part, or with a catch that the summary names
	Fails       Verdict = "fails"
	Untested    Verdict = "untested"
)

// Level is how strongly a specification asks for something.
type Level string

// The levels. Only a broken Must decides the exit code.
const (
	Must        Level = "MUST"
	Unspecified Level = "none"
)

// Promise is what one probe tests.
type Promise struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Section is the place in the specification, if there is one.
	Section string `json:"section"`
	Level   Level  `json:"level"`
	// DefaultRemedy is for a broken promise, where the Outcome has none of its own.
	DefaultRemedy string `json:"-"`
	// Detail tells users what the probe fails and what it tolerates. It may be empty.
	Detail string `json:"-"`
	// CardOnly marks a promise that is tested without a request to the agent itself.
	CardOnly bool `json:"-"`
}

// Outcome is a verdict in words.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
	Remedy  string  `json:"remedy,omitempty"`
	// after is the number of the latest exchange at the time of the verdict. A probe may go on after it.
	after int64
}

// Because makes an Outcome with this verdict.
func (v Verdict) Because(format string, args ...any) Outcome {
	return Outcome{Verdict: v, Summary: fmt.Sprintf(format, args...), after: exchanges.Load()}
}

// Advise adds what to do about it.
func (o Outcome) Advise(remedy string) Outcome {
	o.Remedy = remedy
	return o
}

// Explanation is the summary followed by the remedy.
func (o Outcome) Explanation() string { return strings.TrimSpace(o.Summary + ". " + o.Remedy) }

// Finding is the outcome on one interface.
type Finding struct {
	Interface string `json:"interface"`
	Outcome
	Measures
	Evidence []Exchange `json:"-"`
}

// Measures are a finding's numbers. What was not measured is left out.
type Measures struct {
	// StopMicros is the time from sending a cancellation until the work had stopped.
	StopMicros *int64 `json:"stop_us,omitempty"`
	// RoundTrips and BodyBytes leave out the polls that found the job unchanged.
	RoundTrips *int   `json:"round_trips,omitempty"`
	BodyBytes  *int64 `json:"body_bytes,omitempty"`
	// Resumed is false if the work began again after its question.
	Resumed *bool `json:"resumed,omitempty"`
}

// Check is the verdict on one promise of one arm, over all its interfaces.
type Check struct {
	Arm string `json:"arm"`
	Promise
	Outcome
	// Expected marks a failure that the user knows of.
	Expected bool       `json:"expected,omitempty"`
	Findings []Finding  `json:"interfaces"`
	Evidence []Exchange `json:"evidence"`
}

// BreaksMust reports whether a MUST fails and the user did not expect it.
func (c Check) BreaksMust() bool { return c.Verdict == Fails && c.Level == Must && !c.Expected }

// Transcript lists each interface's outcome, and then the exchanges on the first one that has the check's verdict.
func (c Check) Transcript() string {
	var text strings.Builder
	shown := ""
	for _, finding := range c.Findings {
		fmt.Fprintf(&text, "%s: %s: %s\n", finding.Interface, finding.Verdict, finding.Summary)
		if shown == "" && finding.Verdict == c.Verdict {
			shown = finding.Interface
		}
	}
	for _, exchange := range c.Evidence {
		if shown == "" || exchange.Interface == shown {
			fmt.Fprintf(&text, "\n%s\n", exchange.Quote(MaxEvidence*2))
		}
	}
	return text.String()
}

// Grounds returns the first finding that has the check's verdict, and its exchanges up to the moment of that verdict.
func (c Check) Grounds() (Finding, []Exchange) {
	finding := c.Findings[max(0, slices.IndexFunc(c.Findings, func(f Finding) bool { return f.Verdict == c.Verdict }))]
	// An outcome that was made in advance is older than all exchanges, and rests on them all.
	later := slices.IndexFunc(finding.Evidence, func(e Exchange) bool { return e.number > finding.after })
	if later > 0 {
		return finding, finding.Evidence[:later]
	}
	return finding, finding.Evidence
}

// Conclude joins one or more findings into a check, which gets the worst of their verdicts. A promise that holds on
// some interfaces and is untested on the others is Conditional.
func Conclude(arm string, promise Promise, findings ...Finding) Check {
	check := Check{Arm: arm, Promise: promise, Findings: findings, Evidence: []Exchange{}}
	for i := range findings {
		finding := &findings[i]
		if finding.Verdict == Fails || finding.Verdict == Conditional {
			finding.Remedy = cmp.Or(finding.Remedy, promise.DefaultRemedy)
		}
		check.Evidence = append(check.Evidence, finding.Evidence...)
	}
	worstFirst := []Verdict{Fails, Conditional, Untested, Holds}
	worst := slices.MinFunc(findings, func(a, b Finding) int {
		return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
	})
	check.Outcome = worst.Outcome
	check.Summary = summarize(findings, worst.Verdict)
	if worst.Verdict == Untested && slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Holds }) {
		check.Verdict, check.Summary = Conditional, "holds where it was tested, but not tested on "+check.Summary
	}
	return check
}

// summarize joins the distinct summaries of the findings with that verdict, each after the interfaces that gave it.
func summarize(findings []Finding, verdict Verdict) string {
	var said []string
	where := map[string][]string{}
	for _, finding := range findings {
		if finding.Verdict != verdict {
			continue
		}
		if where[finding.Summary] == nil {
			said = append(said, finding.Summary)
		}
		where[finding.Summary] = append(where[finding.Summary], finding.Interface)
	}
	for i, summary := range said {
		if len(where[summary]) < len(findings) {
			said[i] = strings.Join(where[summary], ", ") + ": " + summary
		}
	}
	return strings.Join(said, "; ")
}
