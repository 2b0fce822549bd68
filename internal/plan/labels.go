package plan

import (
	"fmt"
	"strings"

	"wirecost/arms"
)

// differences says which settings tell a condition from the others of its scenario.
type differences struct {
	mode, rate, concurrency, connection, payload, work, poll, sessions, variant bool
}

func (p *Plan) differences(c Condition) (d differences) {
	for _, other := range p.Conditions {
		if other.Scenario != c.Scenario {
			continue
		}
		d.mode = d.mode || other.Mode != c.Mode
		d.rate = d.rate || other.RateName() != c.RateName()
		d.connection = d.connection || other.Connection != c.Connection
		d.payload = d.payload || other.Payload != c.Payload
		d.sessions = d.sessions || other.Sessions != c.Sessions
		d.variant = d.variant || other.Variant != c.Variant
		d.work = d.work || other.Work != c.Work
		// The defaults of these two follow from the rest, and then add nothing.
		if other.Mode == c.Mode && other.Work == c.Work {
			d.poll = d.poll || other.Poll != c.Poll
			d.concurrency = d.concurrency || other.Concurrency != c.Concurrency &&
				other.RateName() == c.RateName() && other.Poll == c.Poll && other.Payload == c.Payload &&
				other.Connection == c.Connection
		}
	}
	return d
}

// labelPart is a piece of a condition's name, which is left out unless it is needed.
type labelPart struct {
	needed bool
	text   string
}

func joinNeeded(separator string, parts []labelPart) string {
	var texts []string
	for _, part := range parts {
		if part.needed {
			texts = append(texts, part.text)
		}
	}
	return strings.Join(texts, separator)
}

// Label names a condition for programs, by its scenario, its mode and whatever else tells it from the others of its
// scenario: "long polling". Exports use it as a key, so its form is fixed. People are shown the Title.
func (p *Plan) Label(condition int) string {
	c := p.Conditions[condition]
	d := p.differences(c)
	noCall := c.Traffic != nil && c.Traffic.Script && !c.Traffic.Has(arms.ActionCall)
	return joinNeeded(" ", []labelPart{
		{true, c.Scenario},
		{c.Mode != arms.Blocking || !noCall, string(c.Mode)}, // a mode is a way to call
		{d.rate, c.RateName()},
		{d.concurrency, fmt.Sprint("×", c.Concurrency)},
		{d.connection, string(c.Connection)},
		{d.payload, FormatSize(c.Payload)},
		{d.work, fmt.Sprint("work ", c.Work)},
		{d.poll, fmt.Sprint("every ", c.Poll)},
		{d.sessions, fmt.Sprint("sessions ", c.Sessions)},
		{d.variant && c.Variant != "", c.Variant.String()},
	})
}

// Title names a condition for people: "long, polled", where "long polling" would be read as the HTTP technique.
func (p *Plan) Title(condition int) string {
	c := p.Conditions[condition]
	d := p.differences(c)
	mode := ModeTitle(c.Mode)
	if d.poll {
		mode += fmt.Sprint(" every ", c.Poll)
	}
	rate, sessions := c.RateName(), fmt.Sprint(c.Sessions, " sessions")
	if c.Unpaced() {
		rate = "unpaced"
	}
	if c.Sessions <= 1 {
		sessions = "1 session"
	}
	return joinNeeded(", ", []labelPart{
		{true, c.Scenario},
		{d.work, fmt.Sprint(c.Work, " job")},
		{d.mode || c.Mode != arms.Blocking, mode},
		{d.rate, rate},
		{d.concurrency || c.Burst > 0, fmt.Sprint(c.Concurrency, " at once")},
		{d.connection, c.Connection.Title()},
		{d.payload, FormatSize(c.Payload)},
		{d.sessions, sessions},
		{c.Variant != "", c.Variant.String()},
	})
}

// ModeTitle says how a job's result is had, in a word that can follow a scenario's name.
func ModeTitle(mode arms.Mode) string {
	return map[arms.Mode]string{
		arms.Blocking: "blocking", arms.Polling: "polled", arms.Streaming: "streamed", arms.Push: "pushed",
	}[mode]
}

// Title says in plain words how operations get their connection.
func (c Connection) Title() string {
	if c == Close {
		return "new connection"
	}
	return "reused connection"
}
