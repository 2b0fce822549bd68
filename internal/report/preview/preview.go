// Package preview lays out the page of bench plan: a plan's arms, its cells and its running time. It starts no server.
package preview

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/report/page"
)

// BuiltIn lists the built-in plans.
func BuiltIn() page.Page {
	table := page.NewTable("plan", "what it measures")
	for _, builtIn := range plan.BuiltIn() {
		table.Add(builtIn.Name, builtIn.Description)
	}
	return page.Page{
		Title:    "Built-in plans",
		Sections: []page.Section{{Table: table}},
		Answer:   []string{"See one with bench plan NAME, and run it with bench run NAME."},
	}
}

// Page shows a plan without its secrets: its arms, its cells and its running time.
func Page(protocols arms.Set, p *plan.Plan) page.Page {
	sections := append([]page.Section{armSection(p)}, scenarioSections(protocols, p)...)
	sections[len(sections)-1].Notes = []string{"Each row is one load, and a window is a group of arms that get it " +
		"together. bench help keys describes the rest."}
	skips, skipped := skipSection(protocols, p)
	if skipped > 0 {
		sections = append(sections, skips)
	}
	return page.Page{
		Title: "Plan " + p.Name, Subtitle: p.Description, Answer: answer(protocols, p, skipped),
		Sections: append(sections, page.Section{Title: "Settings", Items: settings(p)}),
	}
}

func answer(protocols arms.Set, p *plan.Plan, skipped int) []string {
	cells := english.Plural(len(p.Arms)*len(p.Conditions)-skipped, "cell", "")
	if skipped > 0 {
		cells += fmt.Sprintf(" (and %d skipped)", skipped)
	}
	sentences := []string{fmt.Sprintf("The plan is valid. It measures %s in %s: about %v.",
		cells, english.Plural(p.Rounds, "round", ""), max(p.Estimate(protocols).Round(time.Second), time.Second))}
	switch {
	case !p.Precision.IsZero():
		sentences = append(sentences, fmt.Sprintf("It then adds rounds until it reaches a precision of %s, "+
			"so it may take up to %v.", p.Precision, p.MaxTime))
	case p.MaxTime > 0:
		sentences = append(sentences, fmt.Sprintf("It starts no further round that would end after %v.", p.MaxTime))
	}
	if slices.ContainsFunc(p.Arms, func(a plan.Arm) bool { return a.Runtime != "" || a.SDK+a.Library != "" }) {
		sentences = append(sentences, "The first run also has to install or build its servers.")
	}
	return append(sentences, "An arm is one server under test, and a cell is one arm under one load. "+
		"A round measures every cell once. Nothing was started.")
}

func settings(p *plan.Plan) []string {
	text := fmt.Sprintf("schedule %s, timeout %v, max_wait %v, seed %d", p.Schedule, p.Timeout, p.MaxWait, p.Seed)
	if p.Schedule == plan.Sequential {
		text += fmt.Sprint(", cooldown ", p.Cooldown)
	}
	if p.Ladder {
		text += ", ladder"
	}
	return []string{text}
}

func armSection(p *plan.Plan) page.Section {
	table := page.NewTable("arm", "protocol", "settings")
	for i, arm := range p.Redacted().Arms {
		words := armSettings(arm)
		baseline, paired := p.BaselineOf(i)
		switch {
		case arm.Control:
			words = []string{"a second copy of the baseline"}
			if baseline > 0 {
				words = []string{"a second copy of " + p.Arms[baseline].Name}
			}
		case !paired:
			words = slices.Insert(words, 0, "(baseline)")
		case baseline > 0:
			words = append(words, "baseline="+p.Arms[baseline].Name)
		}
		table.Add(arm.Name, arm.Protocol, strings.Join(words, " "))
	}
	return page.Section{Title: "Arms", Table: table, Notes: []string{"Each arm is measured against a baseline, " +
		"the first unless it names another. The protocol http is bare JSON-RPC."}}
}

// armSettings lists the protocol's options, and the common keys that are not at their defaults.
func armSettings(a plan.Arm) []string {
	var words []string
	add := func(key, value, usual string) {
		if value != usual {
			words = append(words, key+"="+value)
		}
	}
	addAll := func(prefix string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			words = append(words, prefix+name+"="+values[name])
		}
	}
	addAll("", a.Options)
	add("client", string(a.Client), string(plan.WireClient))
	add("url", a.URL, "")
	add("image", a.Image, "")
	add("command", "["+strings.Join(a.Command, ", ")+"]", "[]")
	add("source", strings.TrimSuffix(a.Source+"@"+a.SourceRef, "@"), "")
	add("build", "["+strings.Join(a.Build, ", ")+"]", "[]")
	add("before_round", "["+strings.Join(a.BeforeRound, ", ")+"]", "[]")
	add("upstream", a.Upstream, "")
	add("path", a.Path, "")
	addAll("env.", a.Env)
	add("runtime", string(a.Runtime), "")
	add("library", a.Library, "")
	add("setup", string(a.Setup), "")
	add("sdk", strings.TrimSuffix(a.SDK+"@"+a.SDKRef, "@"), "")
	add("handicap", a.Handicap.String(), "0s")
	addAll("headers.", a.Headers)
	add("call", a.Call, "")
	add("input", string(a.Input), "")
	add("answer", string(a.Answer), "")
	add("expect", a.Expect, "")
	add("tls", string(a.TLS), string(plan.TLSOff))
	add("ca", a.CAFile, "")
	add("cert", a.CertFile, "")
	add("key", a.KeyFile, "")
	add("http", string(a.HTTP), string(plan.HTTP1))
	add("rtt", a.RTT.String(), "0s")
	add("auth", string(a.Auth), string(plan.NoAuth))
	add("token", a.Token, "")
	add("client_id", a.ClientID, "")
	add("client_secret", a.ClientSecret, "")
	add("callback_listen", a.CallbackListen, "")
	add("callback_url", a.CallbackURL, "")
	return words
}

// scenarioSections has a row for each condition, which stands for a cell of each arm that supports it.
func scenarioSections(protocols arms.Set, p *plan.Plan) []page.Section {
	columns := []page.Column{{Title: "mode"}, {Title: "connection"}}
	for _, title := range []string{"rate", "concurrency", "payload", "work", "poll", "arms", "windows"} {
		columns = append(columns, page.Column{Title: title, Numeric: true})
	}
	var sections []page.Section
	var table *page.Table
	redacted := p.Redacted()
	for i, c := range p.Conditions {
		if i == 0 || c.Scenario != p.Conditions[i-1].Scenario {
			text := fmt.Sprintf("duration %v, warmup %v", c.Duration, c.Warmup)
			if c.Jitter > 0 {
				text += fmt.Sprint(", jitter ±", c.Jitter)
			}
			if c.Steps > 0 {
				text += fmt.Sprint(", steps ", c.Steps)
			}
			if c.Traffic != nil && c.Traffic.Script {
				text += "; an operation is one pass through the steps below"
			} else if c.Traffic != nil {
				text += "; an operation is one of the calls below"
			}
			table = &page.Table{Columns: columns}
			if c.Sessions > 0 {
				table.Columns = append(slices.Clip(columns), page.Column{Title: "sessions", Numeric: true})
			}
			sections = append(sections, page.Section{Title: "Scenario " + c.Scenario, Text: []string{text},
				Table: table, Items: stepItems(redacted.Conditions[i].Traffic)})
		}
		able := p.Able(protocols, c)
		poll := units.Missing
		if c.Poll > 0 {
			poll = c.Poll.String()
		}
		row := table.Add(string(c.Mode), string(c.Connection), c.RateName(), strconv.Itoa(c.Concurrency),
			plan.FormatSize(c.Payload), c.Work.String(), poll, strconv.Itoa(len(able)),
			strconv.Itoa(len(p.Windows(c, able))))
		if c.Sessions > 0 {
			row.Cells = append(row.Cells, strconv.Itoa(c.Sessions))
		}
	}
	return sections
}

// skipSection gives each arm's reasons once, with the conditions that they rule out.
func skipSection(protocols arms.Set, p *plan.Plan) (section page.Section, skipped int) {
	section.Title = "Skipped"
	for _, arm := range p.Arms {
		var ruledOut []int
		reason := func(condition int) string { return arm.Offer(protocols, p.Conditions[condition]).Skip }
		for i := range p.Conditions {
			if reason(i) != "" {
				ruledOut, skipped = append(ruledOut, i), skipped+1
			}
		}
		for _, alike := range analysis.GroupBy(ruledOut, reason) {
			section.Items = append(section.Items, fmt.Sprintf("%s in %s: %s", arm.Name,
				strings.Join(analysis.Distinct(alike, p.Title), "; "), reason(alike[0])))
		}
	}
	return section, skipped
}
