package contract

import (
	"slices"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/plan"
)

// uses returns each mode and kind of connection that the plan offers for an arm.
func uses(arm plan.Arm) (offered []plan.Condition) {
	for _, connection := range []plan.Connection{plan.Close, plan.Reuse} {
		for _, mode := range arms.Modes() {
			if c := (plan.Condition{Mode: mode, Connection: connection}); arm.Offer(protocols, c).Skip == "" {
				offered = append(offered, c)
			}
		}
	}
	return offered
}

func offers(arm plan.Arm, mode arms.Mode) bool {
	return slices.ContainsFunc(uses(arm), func(c plan.Condition) bool { return c.Mode == mode })
}

// words returns each value of each key that shapes the subject's server or its client, as key=value.
func (s subject) words() []string {
	all := []string{
		"client=wire", "client=sdk", "setup=quickstart", "setup=tuned", "tls=off", "tls=on", "tls=mutual",
		"http=1.1", "http=2", "auth=none", "auth=bearer",
	}
	name, _, _ := strings.Cut(s.spec, ",")
	for _, option := range protocols.Find(name).Options {
		values := option.Values
		if len(values) == 0 {
			values = []string{"7"}
		}
		for _, value := range values {
			all = append(all, option.Key+"="+value)
		}
	}
	return all
}

// useCount is zero for words that the plan refuses together, as it does two values of one key.
func (s subject) useCount(words ...string) int {
	arm, err := s.parse(words...)
	if err != nil {
		return 0
	}
	return len(uses(arm))
}

// wish is a word or two that some variant must have, with no fewer uses than they have alone.
type wish struct {
	words []string
	uses  int
}

func (w wish) metBy(words []string, uses int) bool {
	return uses >= w.uses &&
		!slices.ContainsFunc(w.words, func(word string) bool { return !slices.Contains(words, word) })
}

// variants returns the plain arm, and a few more that between them have every usable word, or every usable pair.
// A server may take seconds to start, so one arm for each pair would be too slow.
func (s subject) variants(pairs bool) [][]string {
	var open []wish
	words := s.words()
	for i, first := range words {
		open = append(open, wish{words: []string{first}})
		for _, second := range words[i+1:] {
			if pairs {
				open = append(open, wish{words: []string{first, second}})
			}
		}
	}
	for i := range open {
		open[i].uses = s.useCount(open[i].words...)
	}
	open = slices.DeleteFunc(open, func(w wish) bool { return w.uses == 0 })
	slices.SortStableFunc(open, func(a, b wish) int { return b.uses - a.uses })

	all := [][]string{nil}
	for len(open) > 0 {
		variant, uses := open[0].words, open[0].uses
		for _, next := range open[1:] {
			more := slices.Compact(slices.Sorted(slices.Values(slices.Concat(variant, next.words))))
			if next.uses <= uses && len(more) > len(variant) && s.useCount(more...) == uses {
				variant = more
			}
		}
		all = append(all, variant)
		open = slices.DeleteFunc(open, func(w wish) bool { return w.metBy(variant, uses) })
	}
	return all
}

func TestTheVariantsHoldEveryPairThatThePlanTakes(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		all, words := s.variants(true), s.words()
		for i, first := range words {
			for _, second := range words[:i] {
				has := func(v []string) bool { return slices.Contains(v, first) && slices.Contains(v, second) }
				if !slices.ContainsFunc(all, has) && s.useCount(first, second) > 0 {
					t.Errorf("no variant has %s and %s", first, second)
				}
			}
		}
		// Lacks may excuse an older release or another library from a mode, and never the pinned official SDK.
		offered := uses(s.arm(t))
		if len(offered) == 0 || s.spec == s.arm(t).Protocol && len(offered) < 2*len(arms.Modes()) {
			t.Errorf("the plain arm offers only %v", offered)
		}
	})
}
