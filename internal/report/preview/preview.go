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
	sections := []page.Section{{Text: []string{settings(p)}}, armSection(p)}
	sections = append(sections, scenarioSections(protocols, p)...)
	skips, skipped := skipSection(protocols, p)
	cells := english.Plural(len(p.Arms)*len(p.Conditions)-skipped, "cell", "")
	if skipped > 0 {
		sections = append(sections, skips)
		cells += fmt.Sprintf(" (and %d skipped)", skipped)
	}
	return page.Page{
		Title:    "Plan " + p.Name,
		Subtitle: p.Description,
		Sections: sections,
		Answer: []string{fmt.Sprintf("%s in %s: about %v.",
			cells, english.Plural(p.Rounds, "round", ""), max(p.Estimate(protocols).Round(time.Second), time.Second))},
	}
}

func settings(p *plan.Plan) string {
	text := fmt.Sprintf("rounds %d, schedule %s", p.Rounds, p.Schedule)
	if p.Schedule == plan.Sequential {
		text += fmt.Sprint(", cooldown ", p.Cooldown)
	}
	text += fmt.Sprintf(", seed %d, timeout %v, max_wait %v", p.Seed, p.Timeout, p.MaxWait)
	if p.Ladder {
		text += ", ladder"
	}
	return text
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
	return page.Section{Title: "Arms", Table: table}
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
	add("before_round", "["+strings.Join(a.BeforeRound, ", ")+"]", "[]")
	add("path", a.Path, "")
	addAll("env.", a.Env)
	add("runtime", string(a.Runtime), "")
	add("sdk", strings.TrimSuffix(a.SDK+"@"+a.SDKRef, "@"), "")
	add("handicap", a.Handicap.String(), "0s")
	addAll("headers.", a.Headers)
	add("call", a.Call, "")
	add("input", string(a.Input), "")
	add("expect", a.Expect, "")
	add("tls", string(a.TLS), string(plan.TLSOff))
	add("ca", a.CAFile, "")
	add("cert", a.CertFile, "")
	add("key", a.KeyFile, "")
	add("http", string(a.HTTP), string(plan.HTTP1))
	add("rtt", a.RTT.String(), "0s")
	add("auth", string(a.Auth), string(plan.NoAuth))
	add("token", a.Token, "")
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
			table = &page.Table{Columns: columns}
			if c.Sessions > 0 {
				table.Columns = append(slices.Clip(columns), page.Column{Title: "sessions", Numeric: true})
			}
			sections = append(sections, page.Section{Title: "Scenario " + c.Scenario, Text: []string{text},
				Table: table, Items: stepItems(redacted.Conditions[i].Traffic)})
		}
		able := p.Able(protocols, c)
		poll := "-"
		if c.Poll > 0 {
			poll = c.Poll.String()
		}
		row := table.Add(string(c.Mode), string(c.Connection), plan.FormatRate(c.Rate), strconv.Itoa(c.Concurrency),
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
	labels := make([]string, len(p.Conditions))
	for _, arm := range p.Arms {
		var reasons []string
		ruledOut := map[string][]string{}
		for i, c := range p.Conditions {
			reason := arm.Offer(protocols, c).Skip
			if reason == "" {
				continue
			}
			if ruledOut[reason] == nil {
				reasons = append(reasons, reason)
			}
			if labels[i] == "" {
				labels[i] = p.Label(i)
			}
			ruledOut[reason] = append(ruledOut[reason], labels[i])
			skipped++
		}
		for _, reason := range reasons {
			section.Items = append(section.Items,
				fmt.Sprintf("%s in %s: %s", arm.Name, strings.Join(ruledOut[reason], ", "), reason))
		}
	}
	return section, skipped
}
