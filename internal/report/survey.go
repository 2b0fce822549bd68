package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

func (v view) surveyPage() page.Page {
	measured := analysis.Filter(v.Survey, func(s analysis.Surveyed) bool { return s.Rounds > 0 })
	p := page.Page{
		Title:    "What each MCP server costs: " + v.Header.Survey.Config,
		Subtitle: v.rounds() + ", " + v.started(),
		Answer:   v.surveyAnswer(measured), Tone: v.tone(),
		Facts: append([]page.Fact{{Name: "Load", Value: "In each round, each server in turn is started or reached, " +
			"and asked for its lists. No tool is called."}}, MachineFacts(v.Machine, v.Tool)...),
	}
	for _, server := range v.Survey {
		p.Series = append(p.Series, server.Arm)
	}
	failures := page.Section{Title: "Failed", Alert: true}
	for _, server := range v.Survey {
		if server.Error != nil {
			failures.Items = append(failures.Items, server.Arm+": "+*server.Error)
		}
	}
	p.Lead = []page.Section{v.surveyLead(measured), v.realCall(measured)}
	p.Sections = []page.Section{
		failures, {Title: "Warnings", Items: v.Warnings, Alert: true},
		{Title: "Notes", Items: append(v.surveyNotes(), v.Notes...), Alert: true},
		v.surveyTimes(), surveyLists(measured), toolTable(measured), v.reproduce(),
	}
	return p
}

func (v view) surveyAnswer(measured []analysis.Surveyed) []string {
	if len(measured) == 0 {
		return []string{"No server was measured."}
	}
	tokens := 0
	for _, s := range measured {
		tokens += loaded(s)
	}
	text := fmt.Sprintf("Before the first call, %s of a model's context go to %s", counted(tokens, "token"),
		counted(len(measured), "server"))
	most := slices.MaxFunc(measured, func(a, b analysis.Surveyed) int { return loaded(a) - loaded(b) })
	less := analysis.Filter(measured, func(s analysis.Surveyed) bool { return loaded(s) < loaded(most) })
	if len(less) > 0 && len(less) == len(measured)-1 {
		text += ", the most to " + most.Arm
	}
	if left := len(v.Survey) - len(measured); left > 0 {
		text += fmt.Sprintf(". That leaves out %s that could not be measured", counted(left, "server"))
	}
	return []string{text + "."}
}

// surveyLead ranks the servers by their tokens.
func (v view) surveyLead(measured []analysis.Surveyed) page.Section {
	table := newTable([]string{"server", "heaviest tool"}, "tools", "tokens", "tokens if deferred",
		"cold start", "memory")
	table.Columns[0].Label = true
	chart := page.Chart{Title: "Tokens that each server takes of a model's context", X: page.Axis{Label: "tokens"}}
	byTokens := func(a, b analysis.Surveyed) int { return loaded(b) - loaded(a) }
	for _, s := range slices.SortedStableFunc(slices.Values(measured), byTokens) {
		heaviest := units.Missing
		if len(s.ToolTokens) > 0 {
			heaviest = s.ToolTokens[0].Name
		}
		table.Add(s.Arm, heaviest, whole(*s.Tools), whole(loaded(s)), units.Optional(s.DeferredTokens, whole),
			units.Optional(s.Start, timing), units.Optional(s.Memory, units.Bytes))
		chart.Bars = append(chart.Bars, page.Bar{Label: s.Arm, Series: s.Arm, Values: []float64{float64(loaded(s))}})
	}
	note := "Tokens are an estimate. Deferred is for a client that loads a tool's definition only when it needs it. " +
		"In brackets is a 95% interval."
	if len(measured) == 0 {
		return page.Section{}
	}
	return page.Section{Charts: []page.Chart{chart}, Table: table, Notes: []string{sentences(note, v.launched(measured))}}
}

// launchers are the programs that find or fetch a package, and then start the server in it.
var launchers = []string{"npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "uvx", "uv", "pipx"}

// launched names the servers whose figures are partly those of a launcher.
func (v view) launched(measured []analysis.Surveyed) string {
	var names, programs []string
	for _, s := range measured {
		program := filepath.Base(append(slices.Clone(v.plan.Arms[v.plan.ArmIndex(s.Arm)].Command), "")[0])
		if program = strings.TrimSuffix(program, filepath.Ext(program)); slices.Contains(launchers, program) {
			names, programs = append(names, s.Arm), append(programs, program)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The start and memory of %s include those of %s, which can be most of both.", listed(names),
		listed(slices.Compact(slices.Sorted(slices.Values(programs)))))
}

func (v view) surveyTimes() page.Section {
	section := page.Section{
		Title: "Time and memory",
		Table: newTable([]string{"server", "revision"}, "cold start", "handshake", "listing", "memory"),
		Notes: []string{"cold start: from launching the process to the end of the handshake; a url has none. " +
			"listing: asking for the list of tools. memory: resident after that, in all the server's processes.",
			"In brackets is a 95% interval, if there were at least 3 rounds."},
	}
	chart := page.Chart{Title: "Cold start, with its 95% interval", X: page.Axis{Label: "time (ms)"},
		Unit: millis}
	for _, s := range v.Survey {
		row := section.Table.Add(s.Arm, units.Optional(s.Revision, strings.TrimSpace), units.Optional(s.Start, timing),
			units.Optional(s.Handshake, timing), units.Optional(s.List, timing), units.Optional(s.Memory, units.Bytes))
		if s.Error != nil {
			row.Cells[0], row.Tone = s.Arm+" (failed)", page.Bad
		}
		if t, none := s.Start, new(math.NaN()); t != nil {
			chart.Intervals = append(chart.Intervals, page.Interval{Label: s.Arm, Series: s.Arm, Text: timing(*t),
				Value: t.P50 / 1e3, Low: *cmp.Or(t.Low, none) / 1e3, High: *cmp.Or(t.High, none) / 1e3})
		}
	}
	if len(chart.Intervals) > 0 {
		section.Charts = []page.Chart{chart}
	}
	return section
}

// timing prints a time with both ends of its interval, which is far longer above than below: "27.8 ms (13.5–57.2)".
func timing(t analysis.Timing) string {
	value := units.Micros(t.P50)
	if t.High == nil {
		return value
	}
	_, unit, _ := strings.Cut(value, " ")
	low, sameLow := strings.CutSuffix(units.Micros(*t.Low), " "+unit)
	high, sameHigh := strings.CutSuffix(units.Micros(*t.High), " "+unit)
	if !sameLow || !sameHigh {
		low, high = units.Micros(*t.Low), units.Micros(*t.High)
	}
	return fmt.Sprintf("%s (%s–%s)", value, low, high)
}

func millis(ms float64) string { return units.Micros(ms * 1e3) }

func whole(n int) string { return units.Count(float64(n)) }

func surveyLists(measured []analysis.Surveyed) page.Section {
	table := newTable([]string{"server"}, "tools", "resources", "prompts", "list size", "list tokens",
		"instructions", "context", "deferred")
	for _, s := range measured {
		table.Add(s.Arm, whole(*s.Tools), units.Optional(s.Resources, whole), units.Optional(s.Prompts, whole),
			units.Bytes(float64(*s.ListBytes)), whole(*s.ListTokens), units.Optional(s.InstructionTokens, whole),
			units.Optional(s.ContextTokens, whole), units.Optional(s.DeferredTokens, whole))
	}
	return page.Section{Title: "What each server offers", Table: table,
		Notes: []string{"list size: as it was sent. list tokens: each tool's name, description and input schema. " +
			"context: those and the instructions. deferred: names and instructions alone. Tokens are counted with " +
			"o200k_base, which is an estimate, since each model's vendor renders tools in its own way."}}
}

// loaded is the tokens for a client that loads everything, as far as the survey counted them.
func loaded(s analysis.Surveyed) int { return *cmp.Or(s.ContextTokens, s.ListTokens) }

func toolTable(measured []analysis.Surveyed) page.Section {
	table := newTable([]string{"server", "tool"}, "tokens", "of its list")
	for _, s := range measured {
		for i, tool := range s.ToolTokens {
			row := table.Add("", tool.Name, whole(tool.Tokens),
				units.Percent(float64(tool.Tokens)/float64(*s.ListTokens)))
			if i == 0 {
				row.Cells[0], row.Break = s.Arm, len(table.Rows) > 1
			}
		}
	}
	return page.Section{Title: "Every tool", Table: table}
}

func (v view) surveyNotes() (notes []string) {
	// A first start is named at this many times the later ones, if it is also this many microseconds longer.
	const slowRatio, slowExcess = 2, 1e6
	for _, s := range v.Survey {
		if s.Unmetered != "" {
			notes = append(notes, fmt.Sprintf("No memory for %s: %s.", s.Arm, s.Unmetered))
		}
		if s.Start != nil && s.FirstStart != nil && *s.FirstStart > max(slowRatio*s.Start.P50, s.Start.P50+slowExcess) {
			notes = append(notes, fmt.Sprintf("%s: its first start took %s, as when a package is downloaded. "+
				"That start is in no figure.", s.Arm, units.Micros(*s.FirstStart)))
		}
	}
	if disabled := v.Header.Survey.Disabled; len(disabled) > 0 {
		notes = append(notes, "Turned off in the client, and left out unless named with --server: "+
			strings.Join(disabled, ", ")+".")
	}
	return notes
}

// realCall suggests the call with the fewest doubts. A local server comes before one that others may share.
func (v view) realCall(measured []analysis.Surveyed) page.Section {
	able := analysis.Filter(measured, func(s analysis.Surveyed) bool { return s.Example != nil })
	if len(able) == 0 {
		if len(measured) == 0 {
			return page.Section{}
		}
		return page.Section{Title: "To measure a real call", Code: v.callCommand("mcp", measured[0].Arm, "TOOL", "{}"),
			Text: []string{"No tool here is plainly safe to repeat. Put one in for TOOL, and its arguments in input."}}
	}
	best := slices.MinFunc(able, func(a, b analysis.Surveyed) int {
		return cmp.Or(cmp.Compare(a.Example.Doubts, b.Example.Doubts), cmp.Compare(len(v.urlOf(a)), len(v.urlOf(b))))
	})
	call := best.Example
	text := fmt.Sprintf("This calls the tool %s 20 times a second. Its server says that it changes nothing.", call.Tool)
	if call.Doubts&store.MayWrite != 0 {
		text = fmt.Sprintf("This calls the tool %s 20 times a second, so first make sure that it changes nothing.",
			call.Tool)
	}
	if call.Doubts&store.MadeUpInput != 0 {
		text += " The arguments are made up from its schema; put in real ones."
	}
	protocol := "mcp"
	if call.SignsIn {
		protocol += ",auth=oauth"
	}
	return page.Section{Title: "To measure a real call", Text: []string{text},
		Code: v.callCommand(protocol, best.Arm, call.Tool, call.Input)}
}

func (v view) urlOf(s analysis.Surveyed) string { return v.plan.Arms[v.plan.ArmIndex(s.Arm)].URL }

func (v view) callCommand(protocol, server, tool, input string) string {
	// The short form of an arm takes a value with a comma or a quote only in quotes.
	value := func(text string) string {
		if strings.ContainsAny(text, `,"'`) || text != strings.TrimSpace(text) {
			return strconv.Quote(text)
		}
		return text
	}
	// Text from a server must not name one of the user's variables, even behind JSON's escapes.
	literal := strings.NewReplacer("${", "$${").Replace
	return page.Command("bench", "run", "one-call", "--arm", fmt.Sprintf("%s,config=%s,server=%s,call=%s,input=%s",
		protocol, value(literal(v.Header.Survey.Config)), value(server), value(literal(tool)),
		literal(arms.PlainJSON(json.RawMessage(input)))))
}
