package plan

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"wirecost/arms"
)

func checkCallbackPorts(list []Arm, sources []armSource) error {
	users := map[string]string{}
	for i, arm := range list {
		if other, taken := users[arm.CallbackListen]; taken && arm.fixedCallbackPort() {
			return errorAt(sources[i].where("callback_listen"), "callback_listen",
				"the arm %q already listens there; each arm needs its own port", other)
		}
		users[arm.CallbackListen] = arm.Name
	}
	return nil
}

// expand turns the scenarios into the plan's conditions.
func (d *draft) expand(scenarios []scenario, m machine) error {
	cells := 0.0
	for _, s := range scenarios {
		if cells += s.points() * float64(len(d.Arms)); cells > maxCells {
			return errorAt(s.source.at, "",
				"with this scenario the plan has %s cells, over the limit of %s; shorten its lists or split the plan",
				humanize.Commaf(cells), humanize.Comma(maxCells))
		}
	}
	rtt := d.longestRTT()
	for _, s := range scenarios {
		for _, c := range s.grid() {
			c.Group = d.groupSize(c, m.cores)
			if c.Duration == 0 {
				c.Duration = d.defaultDuration(c)
			}
			if c.Settle {
				c.Warmup = min(defaultWarmup, (c.Duration / 6).Round(time.Millisecond))
			}
			if c.Soak == unsetSoak {
				c.Soak = d.defaultSoak(c)
			}
			if c.Concurrency == 0 {
				c.Concurrency = min(c.AmpleConcurrency(rtt), m.slotsThatFit(c, min(c.Group, len(d.Arms))))
				c.DefaultConcurrency = c.Concurrency
			}
			if err := m.checkMemory(c, min(c.Group, len(d.Arms)), s.source); err != nil {
				return err
			}
			d.Conditions = append(d.Conditions, c)
		}
	}
	return nil
}

func (p *Plan) longestRTT() time.Duration {
	var longest time.Duration
	for _, arm := range p.Arms {
		longest = max(longest, arm.RTT)
	}
	return longest
}

// checkModes refuses a mode that no arm can do. If lenient, the modes were
// written with other arms in mind, and only a plan with no cell at all is refused.
func (d *draft) checkModes(protocols arms.Set, scenarios []scenario, lenient bool) error {
	var failure error
	possible := false
	for _, s := range scenarios {
		for _, mode := range s.modes {
			able := slices.ContainsFunc(s.connections, func(connection Connection) bool {
				return len(d.Able(protocols, Condition{Mode: mode, Connection: connection, Traffic: s.traffic})) > 0
			})
			if possible = possible || able; !able && failure == nil {
				why := d.Arms[0].Offer(protocols,
					Condition{Mode: mode, Connection: s.connections[0], Traffic: s.traffic}).Skip
				failure = s.refusal(mode, d.Arms[0].Name, why)
			}
		}
	}
	if lenient && possible {
		return nil
	}
	return failure
}

// refusal says that no arm can do a scenario in a mode, and why one of them cannot. A blocking script or mix fails
// for its steps, so there the mode is not blamed.
func (s scenario) refusal(mode arms.Mode, arm, why string) error {
	if s.traffic != nil && mode == arms.Blocking {
		return errorAt(s.source.at, "scenarios", "no arm can do the scenario %s (%s: %s)", s.name, arm, why)
	}
	return errorAt(s.source.where("mode"), "mode", "no arm can do %s with connection %s (%s: %s)", mode,
		s.connections[0], arm, why)
}

// warnings says what is allowed, but will not measure what its author hopes.
func (d *draft) warnings(protocols arms.Set) []string {
	warnings := d.doubtful
	if d.Cooldown > 0 && d.Schedule != Sequential {
		warnings = append(warnings, "cooldown has no effect unless the schedule is sequential")
	}
	rtt := d.longestRTT()
	crowded := map[string]bool{}
	used, given := make([]bool, len(d.Arms)), make([]bool, len(d.Arms))
	for i, c := range d.Conditions {
		for _, arm := range d.Able(protocols, c) {
			used[arm], given[arm] = true, given[arm] || c.Work > 0 && c.Burst == 0
		}
		if need := c.neededSlots(rtt); need > c.Concurrency && !crowded[c.Scenario] {
			crowded[c.Scenario] = true
			warnings = append(warnings, fmt.Sprintf(
				"%s: %s needs about %d operations in flight, but concurrency is %d, "+
					"so operations will queue and may be shed; raise concurrency or lower the rate",
				d.Title(i), FormatRate(c.Rate), need, c.Concurrency))
		}
	}
	for i, arm := range d.Arms {
		switch {
		case arm.Control || arm.OnlyUpstream:
		case !used[i]:
			warnings = append(warnings, fmt.Sprintf("the arm %q can do none of the plan's conditions: %s", arm.Name,
				arm.Offer(protocols, d.Conditions[0]).Skip))
		case arm.LacksPort(protocols.Find(arm.Protocol)):
			warnings = append(warnings, fmt.Sprintf("the arm %q has {{port}} in neither command nor env, "+
				"so its server cannot know where to listen", arm.Name))
		case given[i] && arm.Input != nil && !bytes.Contains(arm.Input, []byte("{{work_ms}}")):
			warnings = append(warnings, fmt.Sprintf(`the input of the arm %q has no "{{work_ms}}", `+
				"so its server may answer long jobs at once and look faster than it is", arm.Name))
		}
	}
	return warnings
}

// LacksPort reports whether a command must listen and is not told its port, which is a new one at every start.
func (a Arm) LacksPort(protocol *arms.Protocol) bool {
	return a.Config().Command && !a.OnPipes(protocol) && !a.mentions(portPlaceholder)
}
