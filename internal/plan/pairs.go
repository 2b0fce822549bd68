package plan

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"strings"
)

// Pair names an arm and the baseline that its overhead is measured against.
// Both are indexes into Plan.Arms.
type Pair struct{ Arm, Baseline int }

// BaselineOf returns the baseline of an arm, as an index into Arms. The first
// arm has none, and neither has the first arm's copy in another runtime.
func (p *Plan) BaselineOf(arm int) (baseline int, paired bool) {
	if name := p.Arms[arm].Baseline; name != "" {
		baseline = p.ArmIndex(name)
	}
	return baseline, baseline != arm
}

// ArmIndex returns the index in Arms of the arm with a name, or -1.
func (p *Plan) ArmIndex(name string) int {
	return slices.IndexFunc(p.Arms, func(arm Arm) bool { return arm.Name == name })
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

// rootOf follows baselines from an arm to one that has none. It returns -1 if they lead in a circle.
func (p *Plan) rootOf(arm int) int {
	for range p.Arms {
		baseline, paired := p.BaselineOf(arm)
		if !paired {
			return arm
		}
		arm = baseline
	}
	return -1
}

// pairArms checks the baselines that the plan names, and gives one to each other arm.
func (d *draft) pairArms(sources []armSource) error {
	for i := range d.Arms {
		d.Arms[i].Baseline = cmp.Or(d.Arms[i].Baseline, d.Arms[i].Upstream)
		if err := d.checkBaseline(i); err != nil {
			return withPlace(sources[i].where("baseline"), "baseline", err)
		}
	}
	for _, runtime := range Runtimes {
		baseline := runtimeBaseline(d.Arms, runtime)
		for i := range d.Arms {
			if arm := &d.Arms[i]; baseline > 0 && arm.Baseline == "" && arm.Server().Runtime == runtime {
				arm.Baseline = d.Arms[baseline].Name
			}
		}
	}
	for i := range d.Arms {
		if d.rootOf(i) < 0 {
			return errorAt(sources[i].where("baseline"), "baseline", "the baselines lead in a circle")
		}
	}
	return nil
}

func (d *draft) checkBaseline(i int) error {
	arm := &d.Arms[i]
	if arm.Baseline == "" {
		return nil
	}
	// A copy in another runtime is paired with the named arm's copy in that runtime.
	if own := arm.Baseline + arm.runtimeSuffix(); d.ArmIndex(own) >= 0 && own != arm.Name {
		arm.Baseline = own
	}
	switch baseline := d.ArmIndex(arm.Baseline); {
	case baseline < 0:
		return unknownWord(arm.Baseline, "the name of an arm", d.armNames())
	case i == 0:
		return errors.New("the first arm is a baseline and has none itself; put this arm later")
	case baseline == i:
		return errors.New("names the arm itself")
	}
	return nil
}

func (p *Plan) armNames() []string {
	names := make([]string, len(p.Arms))
	for i, arm := range p.Arms {
		names[i] = arm.Name
	}
	return names
}

// addControls puts a copy of each arm that has no baseline after it.
func (d *draft) addControls(sources []armSource) error {
	for i := len(d.Arms) - 1; i >= 0; i-- {
		if _, paired := d.BaselineOf(i); paired || d.Arms[i].OnlyUpstream {
			continue
		}
		control, ok := d.Arms[i].second()
		control.Name, control.Control = ControlName+control.runtimeSuffix(), true
		if !ok {
			return errorAt(sources[i].where("callback_url"), "callback_url",
				"the control needs a webhook port of its own; put {{port}} in the address, or set control: false")
		}
		if taken := d.ArmIndex(control.Name); taken >= 0 {
			at := sources[taken].where("name")
			return errorAt(at, "name",
				"%q is the name of the baseline's copy; choose another, or set control: false", control.Name)
		}
		d.Arms, sources = slices.Insert(d.Arms, i+1, control), slices.Insert(slices.Clone(sources), i+1, sources[i])
	}
	return nil
}

// second returns a copy of an arm, with a webhook port of its own if it can have one.
func (a Arm) second() (_ Arm, ok bool) {
	a = a.mapTexts(func(_, _, text string) string { return text })
	if a.fixedCallbackPort() {
		host, port, _ := net.SplitHostPort(a.CallbackListen)
		a.CallbackListen = net.JoinHostPort(host, "0")
		if _, filled := a.Written[a.CallbackURL]; !filled {
			a.CallbackURL = strings.Replace(a.CallbackURL, ":"+port, ":"+portPlaceholder, 1)
		}
	}
	return a, a.checkCallback() == nil
}
