package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Surveyed is one server of a survey. One that has no successful pass has only its Arm and its Error.
type Surveyed struct {
	Arm string `json:"arm"`
	// Error is why the server was not measured, or why one of its passes failed.
	Error    *string `json:"error"`
	Revision *string `json:"revision"`
	// Rounds counts the passes that succeeded.
	Rounds int `json:"rounds"`

	// Start lasts from launching the process to the end of the Handshake, and is nil for a url.
	Start     *Timing `json:"start_us"`
	Handshake *Timing `json:"handshake_us"`
	List      *Timing `json:"list_us"`
	// FirstStart is that of the pass before the rounds, which is in no other figure.
	FirstStart *float64 `json:"first_start_us"`
	Memory     *float64 `json:"memory_bytes"`
	// Unmetered says why a command has no Memory, if it only launches its server or relays to it.
	Unmetered string `json:"unmetered,omitempty"`

	// The rest is from the round whose list had the median number of tokens.
	Tools      *int `json:"tools"`
	Resources  *int `json:"resources"`
	Prompts    *int `json:"prompts"`
	ListBytes  *int `json:"list_bytes"`
	ListTokens *int `json:"list_tokens"`
	// ContextTokens is the instructions and the list. DeferredTokens is the instructions and the tools'
	// names, for a client that loads a definition only when it needs it.
	InstructionTokens *int `json:"instruction_tokens"`
	ContextTokens     *int `json:"context_tokens"`
	DeferredTokens    *int `json:"deferred_tokens"`
	// ToolTokens has the heaviest tool first.
	ToolTokens []store.ToolCost   `json:"tool_tokens"`
	Example    *store.ExampleCall `json:"-"`
}

// Timing is a time that each round measures once. Low and High are nil with too few rounds.
type Timing struct {
	P50  float64  `json:"p50"`
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

// surveyRules takes the place of rules in a survey, which has one operation a round and no overheads.
var surveyRules = []rule{
	{code: "incomplete", level: Warning, inRun: (*Summary).incomplete, gist: "the survey is incomplete"},
	{code: "run", level: Warning, inRun: (*Summary).storedWarnings, gist: "something went wrong during the survey",
		remedy: "Mend that and run again before quoting the figures."},
	{code: "setup", level: Note, inRun: (*Summary).setupNotes, gist: "the setup had to adapt to a server",
		remedy: "See the setup with bench wire."},
	{code: "failed", level: Warning, inCell: (*cellData).failed, gist: "some starts failed",
		remedy: "See the whole exchange with bench wire."},
	{code: "noisy_machine", level: Warning, inCell: one((*cellData).noiseEvidence),
		gist:   "the machine was busy with other work",
		remedy: "That slows a start by more than its interval says; run again on a quieter machine."},
	{code: "odd_round", level: Warning, inCell: one((*cellData).oddStart), gist: "one start was far from the others",
		remedy: "Add rounds to see how often that happens."},
	{code: "drift", level: Warning, inCell: one((*cellData).listChanged), gist: "the tool list changed",
		remedy: "The figures are those of the median round; find what the list depends on."},
	{code: "stray_output", level: Warning, inCell: (*cellData).strayOutput,
		gist:   "the server writes other text among its messages",
		remedy: "Send the server's logs to standard error."},
}

func rulesFor(header *store.Header) []rule {
	if header.Survey != nil {
		return surveyRules
	}
	return rules
}

// inventories returns what the successful passes found, the list with the fewest tokens first.
func inventories(parts []*part) (found []*store.Inventory) {
	for _, p := range parts {
		if p.Inventory != nil {
			found = append(found, p.Inventory)
		}
	}
	slices.SortStableFunc(found, func(a, b *store.Inventory) int { return cmp.Compare(a.Tokens(), b.Tokens()) })
	return found
}

func (c *cellData) listChanged() string {
	found := inventories(c.parts)
	if len(found) == 0 || found[0].Tokens() == found[len(found)-1].Tokens() {
		return ""
	}
	return fmt.Sprintf("its tool list had from %d to %d tokens, from one round to another",
		found[0].Tokens(), found[len(found)-1].Tokens())
}

func (c *cellData) oddStart() string {
	// A start is odd at this many times the median, if it is also this many microseconds longer.
	const oddRatio, oddExcess = 3, 100_000
	starts := collect(inventories(c.parts), func(i *store.Inventory) *float64 { return aboveZero(Micros(i.Start)) })
	if len(starts) < stats.MinRounds {
		return ""
	}
	median, slowest := stats.Median(starts), slices.Max(starts)
	if slowest < max(oddRatio*median, median+oddExcess) {
		return ""
	}
	return fmt.Sprintf("one cold start took %s, against a median of %s", units.Micros(slowest), units.Micros(median))
}

// surveyOf returns a row for each arm, from the cells of a survey's one condition.
func surveyOf(header *store.Header, cells []*cellData) []Surveyed {
	rows := make([]Surveyed, len(header.Plan.Arms))
	for i, arm := range header.Plan.Arms {
		rows[i] = Surveyed{Arm: arm.Name, ToolTokens: []store.ToolCost{}}
		if skip := header.Cells[i].Skip; skip != "" {
			rows[i].Error = &skip
		}
	}
	for _, c := range cells {
		row := &rows[header.Plan.ArmIndex(c.Arm)]
		for _, p := range c.parts {
			for _, example := range p.Examples {
				row.Error = new(fmt.Sprintf("%d of %d passes failed: %s", c.Failed, c.Offered, example))
			}
		}
		if found := inventories(c.parts); len(found) > 0 {
			row.Revision, row.FirstStart = c.Revision, aboveZero(Micros(header.Survey.FirstStarts[c.Arm]))
			row.Memory, row.Unmetered = c.Figure(Memory), c.relayReason()
			row.fill(found, c.arm)
		}
	}
	return rows
}

func (row *Surveyed) fill(found []*store.Inventory, arm plan.Arm) {
	row.Rounds = len(found)
	if arm.Server().Origin != plan.AtURL {
		row.Start = timingOf(found, startTime)
	}
	row.Handshake = timingOf(found, func(i *store.Inventory) time.Duration { return i.Handshake })
	row.List = timingOf(found, func(i *store.Inventory) time.Duration { return i.List })

	median := found[len(found)/2]
	row.Tools, row.Resources, row.Prompts = new(len(median.Tools)), median.Resources, median.Prompts
	row.ListBytes, row.ListTokens, row.Example = &median.ListBytes, new(median.Tokens()), median.Example
	row.InstructionTokens, row.ContextTokens = median.Instructions, median.ContextTokens()
	if median.Instructions != nil {
		row.DeferredTokens = new(*median.Instructions + median.Names)
	}
	row.ToolTokens = append(row.ToolTokens, median.Tools...)
	slices.SortStableFunc(row.ToolTokens, func(a, b store.ToolCost) int { return cmp.Compare(b.Tokens, a.Tokens) })
}

// timingOf works on logarithms, since such times scatter upwards and no interval may reach below zero.
func timingOf(found []*store.Inventory, read func(*store.Inventory) time.Duration) *Timing {
	times := collect(found, func(i *store.Inventory) *float64 { return aboveZero(Micros(read(i))) })
	if len(times) == 0 {
		return nil
	}
	estimate := stats.Estimate(stats.Logs(times), Confidence)
	timing := &Timing{P50: math.Exp(estimate.Value)}
	if estimate.Bounded {
		timing.Low, timing.High = new(math.Exp(estimate.Low)), new(math.Exp(estimate.High))
	}
	return timing
}

// surveyVerdict names the servers of a survey that have an error.
func (s *Summary) surveyVerdict() error {
	var names []string
	for _, row := range s.Survey {
		if row.Error != nil {
			names = append(names, row.Arm)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d servers failed: %s", len(names), len(s.Survey), strings.Join(names, ", "))
}
