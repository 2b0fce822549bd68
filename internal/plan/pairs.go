package plan

// Pair names an arm and the baseline that its overhead is measured against.
// Both are indexes into Plan.Arms.
type Pair struct{ Arm, Baseline int }

// BaselineOf returns the baseline of an arm, as an index into Arms. An arm
// that is a baseline has none. This is the only place that knows the rule,
// which is that the first arm is the baseline of all the others.
func (p *Plan) BaselineOf(arm int) (baseline int, paired bool) {
	return 0, arm != 0
}

// Pairs returns every arm that has a baseline, in the order of Arms.
func (p *Plan) Pairs() []Pair {
	var pairs []Pair
	for arm := range p.Arms {
		if baseline, paired := p.BaselineOf(arm); paired {
			pairs = append(pairs, Pair{arm, baseline})
		}
	}
	return pairs
}
