package plan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

const (
	defaultDuration = 3 * time.Second
	// unsetWarmup stands for the default, since zero is a choice.
	unsetWarmup = -1
)

// scenario is a grid of conditions. Among concurrencies and polls, and as its duration, zero stands for the default.
type scenario struct {
	source           *node
	name             string
	modes            []arms.Mode
	rates            []float64
	concurrencies    []int
	connections      []Connection
	payloads         []int
	works, polls     []time.Duration
	jitter           time.Duration
	steps, burst     int
	variants         []Variant
	threshold        float64
	sessions         []int
	duration, warmup time.Duration
	soak, idle       time.Duration

	// script and mix are as typed, and traffic is what they mean.
	script, mix []*node
	traffic     *Traffic
}

func (d *draft) readScenarios(protocols arms.Set, overrides Overrides) ([]scenario, error) {
	scenarios := make([]scenario, len(d.scenarios))
	names, files := newNamer(), &inputsFiles{}
	for i, source := range d.scenarios {
		s := &scenarios[i]
		*s = scenario{
			source: overrides.onScenario(source),
			modes:  []arms.Mode{arms.Blocking}, rates: []float64{100}, concurrencies: []int{0},
			connections: []Connection{Reuse}, payloads: []int{11},
			works: []time.Duration{0}, polls: []time.Duration{0}, sessions: []int{0},
			variants: []Variant{""}, duration: d.duration, warmup: d.warmup, soak: unsetSoak,
		}
		if err := d.checkCommas(s.source); err != nil {
			return nil, err
		}
		if err := readKeys(s.source, "a scenario", s.keys()); err != nil {
			return nil, err
		}
		for _, v := range s.variants {
			if err := v.check(protocols); err != nil {
				return nil, withPlace(s.source.where("options"), "options", err)
			}
		}
		if err := s.readTraffic(d.dir, files); err != nil {
			return nil, err
		}
		if s.script != nil && s.source.find("rate") == nil {
			s.rates = []float64{max(s.traffic.defaultRate(), 1/s.pacedDuration().Seconds())}
		}
		// Processes that start together slow each other, so by default they start one after another.
		if s.traffic.Has(arms.ActionStart) && s.source.find("rate") == nil {
			s.rates = []float64{0}
		}
		if s.traffic.Has(arms.ActionStart) && s.source.find("concurrency") == nil && slices.Contains(s.rates, 0) {
			s.concurrencies = []int{1}
		}
		if err := cmp.Or(s.check(), s.checkInputs(protocols, d.Arms),
			names.claim(s.name, "scenario", source)); err != nil {
			return nil, err
		}
	}
	for i, s := range scenarios {
		if s.name != "" {
			continue
		}
		name := "short"
		switch {
		case s.script != nil:
			name = "script"
		case s.mix != nil:
			name = "mix"
		case slices.Max(s.works) > 0:
			name = "long"
		}
		scenarios[i].name = names.unique(name, s.source.at)
	}
	return scenarios, nil
}

var (
	thousandsMark = regexp.MustCompile(`^\d{1,3},0\d\d\b`)
	maybeOneValue = regexp.MustCompile(`^\d,(\d{3}|\d ?[kKmM]i?[bB]?)$`)
)

// checkCommas looks for a number whose comma was read as that of a list. It refuses
// 1,024, which nobody means as 1 and 24, and warns of 1,500, which somebody may.
func (d *draft) checkCommas(scenario *node) error {
	for _, e := range scenario.entries {
		items := e.value.items
		for i := 1; i < len(items); i++ {
			switch typed := items[i-1].text + "," + items[i].text; {
			case thousandsMark.MatchString(typed):
				return errorAt(e.at, e.key,
					"a comma separates the values of a list, so %s would be two; write it without",
					quoteIfSafe(typed))
			case len(items) == 2 && strings.HasPrefix(e.at, "--") && maybeOneValue.MatchString(typed):
				d.doubtful = distinct(append(d.doubtful, fmt.Sprintf("%s %s is read as two values, %s and %s",
					e.at, typed, items[0].text, items[1].text)), func(warning string) string { return warning })
			}
		}
	}
	return nil
}

func (s *scenario) check() error {
	if shortest := slices.Min(s.works); s.jitter > shortest {
		return errorAt(s.source.where("jitter"), "jitter",
			"%v is more than the work, %v, and no job can take less than no time", s.jitter, shortest)
	}
	if slices.Max(s.works)+s.jitter > maxDuration {
		return errorAt(s.source.where("jitter"), "jitter", "work and jitter together are over the limit of 24h")
	}
	for _, rate := range s.rates {
		// The margin forgives the rounding of a rate such as 1/m.
		if rate > 0 && rate*s.pacedDuration().Seconds() < 1-1e-9 {
			return errorAt(s.source.where("rate"), "rate",
				"%s for %v is less than one operation; raise the rate or the duration", FormatRate(rate),
				s.pacedDuration())
		}
	}
	if slices.Equal(s.rates, []float64{serialRate}) && slices.Max(s.concurrencies) > 1 &&
		!strings.HasPrefix(s.source.where("rate"), "--") {
		return errorAt(s.source.where("concurrency"), "concurrency",
			"rate: serial makes one call at a time; leave it out, or write burst")
	}
	if s.burst > 0 && !slices.Contains(s.rates, serialRate) && !strings.HasPrefix(s.source.where("rate"), "--") {
		return errorAt(s.source.where("burst"), "burst", "needs rate: serial, in which the arms take turns")
	}
	return nil
}

func (s *scenario) pacedDuration() time.Duration { return cmp.Or(s.duration, defaultDuration) }

// points counts the grid without making it. A float cannot overflow.
func (s *scenario) points() float64 {
	count := float64(len(s.modes))
	if slices.Contains(s.modes, arms.Polling) {
		count += float64(len(s.polls) - 1)
	}
	for _, values := range []int{len(s.rates), len(s.concurrencies), len(s.connections), len(s.payloads),
		len(s.works), len(s.sessions), len(s.variants)} {
		count *= float64(values)
	}
	return count
}

// grid returns the scenario's conditions, with Group and the defaults of Concurrency, Duration and Warmup still unset.
func (s *scenario) grid() []Condition {
	grid := []Condition{{Scenario: s.name, Jitter: s.jitter, Steps: s.steps, Duration: s.duration, Warmup: s.warmup}}
	grid[0].Soak, grid[0].Idle = s.soak, s.idle
	grid[0].Traffic, grid[0].Settle, grid[0].Threshold = s.traffic, s.warmup == unsetWarmup, s.threshold
	grid = cross(grid, s.variants, func(c *Condition, v Variant) { c.Variant = v })
	grid = cross(grid, s.sessions, func(c *Condition, sessions int) { c.Sessions = sessions })
	grid = cross(grid, s.works, func(c *Condition, work time.Duration) { c.Work = work })
	grid = cross(grid, s.modes, func(c *Condition, mode arms.Mode) { c.Mode = mode })
	var polled []Condition
	for _, c := range grid {
		if c.Mode != arms.Polling {
			polled = append(polled, c)
			continue
		}
		for _, poll := range s.polls {
			c.Poll = cmp.Or(poll, min(max(c.Work/4, 10*time.Millisecond), time.Second))
			polled = append(polled, c)
		}
	}
	grid = cross(polled, s.rates, func(c *Condition, rate float64) {
		c.Rate, c.Serial = max(rate, 0), rate == serialRate
	})
	grid = cross(grid, s.concurrencies, func(c *Condition, slots int) {
		if c.Concurrency = slots; c.Serial {
			c.Concurrency, c.Burst = max(s.burst, 1), s.burst
		}
	})
	grid = distinct(grid, func(c Condition) Condition { return c })
	grid = cross(grid, s.connections, func(c *Condition, connection Connection) { c.Connection = connection })
	return cross(grid, s.payloads, func(c *Condition, payload int) { c.Payload = payload })
}

func cross[V any](grid []Condition, values []V, set func(*Condition, V)) []Condition {
	crossed := make([]Condition, 0, len(grid)*len(values))
	for _, c := range grid {
		for _, v := range values {
			set(&c, v)
			crossed = append(crossed, c)
		}
	}
	return crossed
}

// AmpleConcurrency returns slots enough for the condition's rate over a link
// with this round-trip time: twice what its slowest jobs need, and room for a
// stall of 100 ms.
func (c Condition) AmpleConcurrency(rtt time.Duration) int {
	held := 2*c.Traffic.passTime(c.Work+c.Jitter+c.Poll+c.linkTime(rtt)) + 100*time.Millisecond
	return int(min(max(math.Ceil(c.Rate*held.Seconds()), 16), maxInFlight))
}

// neededSlots is how many operations are in flight on average if the server
// adds no time of its own.
func (c Condition) neededSlots(rtt time.Duration) int {
	held := max(c.Work+c.Poll/2, c.Poll) + rtt
	if c.Connection == Close {
		held += rtt
	}
	return min(int(math.Ceil(c.Rate*c.Traffic.passTime(held).Seconds())), c.Operations(c.Duration))
}

// groupSize returns how many arms share a window. Left to itself, it gives
// each operation a gap in which to finish before another arm's is due.
func (d *draft) groupSize(c Condition, cores int) int {
	switch {
	case d.Schedule == Sequential || c.Unpaced():
		return 1
	case d.group > 0:
		return d.group
	case c.Serial:
		return maxCells
	case c.Traffic.Has(arms.ActionStart):
		return 2
	}
	gap := c.Traffic.requests() * float64(2*time.Millisecond+150*time.Duration(c.Payload)) / float64(max(1, cores/2))
	return int(max(2, min(math.Floor(float64(time.Second)/(c.Rate*gap)), maxCells)))
}
