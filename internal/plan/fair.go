package plan

import (
	"reflect"
	"slices"
	"strings"

	"wirecost/arms"
)

// addFairBaselines pairs each arm of another protocol than its baseline with a copy of that baseline that is
// called in the same way, and adds the copy if the plan has none. An official client and HTTP/2 cost time whatever
// they carry, which would otherwise count as the protocol's. The copy is itself measured against the original.
//
// The arms must have their runtimes' baselines. Two arms of one protocol are left as they are, since the way in
// which they are called is then what the plan compares.
func (d *draft) addFairBaselines(protocols arms.Set, sources []armSource) []armSource {
	for i := 0; i < len(d.Arms); i++ {
		arm := d.Arms[i]
		at, _ := d.BaselineOf(i)
		baseline := d.Arms[at]
		if sources[i].find("baseline") != nil || arm.Protocol == baseline.Protocol || !baseline.Server().BuiltIn() {
			continue
		}
		fair, differs := baseline.calledLike(protocols, arm)
		if !differs {
			continue
		}
		if written := slices.IndexFunc(d.Arms, fair.sameButForName); written >= 0 {
			fair = d.Arms[written]
		} else {
			fair.Name = d.freeName(fair.Name)
			d.Arms, sources = slices.Insert(d.Arms, i, fair), slices.Insert(slices.Clone(sources), i, sources[at])
			i++
		}
		d.Arms[i].Baseline = fair.Name
	}
	return sources
}

// calledLike returns a copy of a baseline with another arm's client and version of HTTP, as far as it can have them.
func (a Arm) calledLike(protocols arms.Set, other Arm) (fair Arm, differs bool) {
	fair = a
	try := func(word string, change func(*Arm)) {
		changed, ok := fair.second()
		change(&changed)
		changed, err := changed.Resolved(protocols)
		if ok && err == nil && changed.Offer(protocols, Condition{Mode: arms.Blocking, Connection: Reuse}).Skip == "" {
			changed.Name, changed.Added = fair.nameWith(word), true
			fair, differs = changed, true
		}
	}
	if a.Client != other.Client {
		try(other.nameParts()["client"], func(arm *Arm) { arm.Client = other.Client })
	}
	if version := other.httpVersion(protocols); version != a.httpVersion(protocols) && !a.needsHTTP2(protocols) {
		try("h"+string(version), func(arm *Arm) { arm.HTTP = version })
	}
	return fair, differs
}

func (a Arm) needsHTTP2(protocols arms.Set) bool {
	needs := protocols.Find(a.Protocol).NeedsHTTP2
	return needs != nil && needs(a.Config())
}

func (a Arm) httpVersion(protocols arms.Set) HTTPVersion {
	if a.needsHTTP2(protocols) {
		return HTTP2
	}
	return a.HTTP
}

func (a Arm) sameButForName(other Arm) bool {
	a.Name, a.Added = other.Name, other.Added
	return reflect.DeepEqual(a, other)
}

// nameWith returns the arm's name with one more word, before that of its runtime.
func (a Arm) nameWith(word string) string {
	if stem, found := strings.CutSuffix(a.Name, a.runtimeSuffix()); found {
		return stem + "-" + word + a.runtimeSuffix()
	}
	return a.Name + "-" + word
}

// freeName numbers a name if an arm has it already.
func (d *draft) freeName(name string) string {
	names := newNamer()
	for _, arm := range d.Arms {
		names.taken[arm.Name] = arm.Name
	}
	return names.unique(name, name)
}
