package probe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/store"
)

// Verdicts is all that was found on all arms.
type Verdicts struct {
	Format int `json:"format"`
	// Tool is the version of bench, and Machine where it ran.
	Tool    string        `json:"tool"`
	Started time.Time     `json:"started"`
	Machine store.Machine `json:"machine"`
	Arms    []Arm         `json:"arms"`
	Checks  []Check       `json:"checks"`
	// Learn is what a client must learn about each arm.
	Learn    []Term   `json:"learn"`
	Warnings []string `json:"warnings"`
}

// Arm says which server was checked, without its secrets.
type Arm struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	// URL or Command is set for someone else's server.
	URL     string   `json:"url,omitempty"`
	Command []string `json:"command,omitempty"`
	// These three are for a built-in server. Runtime is its language with the version, and SDK its SDK's version.
	Runtime string `json:"runtime,omitempty"`
	SDKName string `json:"sdk_name,omitempty"`
	SDK     string `json:"sdk,omitempty"`
	// Options are the protocol's options that are not at their defaults, each as key=value.
	Options []string `json:"options,omitempty"`
}

// Term is one thing that a client must know about a server before it can
// run a job there. It is what the probes themselves had to know.
type Term struct {
	Arm   string `json:"arm"`
	Topic string `json:"topic"`
	Value string `json:"value"`
	// Contract says whether the protocol fixes it, or each application chooses.
	Contract arms.Contract `json:"contract"`
}

// Topics are the terms of every protocol, in order.
var Topics = [...]string{"start call", "id field", "status call", "state values", "cancel"}

// ErrUntested is in the error of Verdicts.Err where there is no verdict either way.
var ErrUntested = errors.New("nothing could be tested")

// Err returns an error if a MUST fails unexpectedly, or else if an arm could not be tested.
func (v *Verdicts) Err() error {
	switch broken := len(v.Where(Check.BreaksMust)); {
	case broken == 1:
		return errors.New("1 MUST fails")
	case broken > 1:
		return fmt.Errorf("%d MUSTs fail", broken)
	case len(v.Checks) == 0:
		return fmt.Errorf("%w: no check in --only applies to these arms", ErrUntested)
	}
	var untested []string
	for _, arm := range v.Arms {
		if v.Untested(arm.Name) {
			untested = append(untested, arm.Name)
		}
	}
	if untested != nil {
		return fmt.Errorf("%w on %s", ErrUntested, strings.Join(untested, ", "))
	}
	return nil
}

// Untested reports whether checks apply to an arm and none has a verdict. A good card says nothing of the agent behind
// it, so it counts only if nothing else was asked for.
func (v *Verdicts) Untested(arm string) bool {
	checks := v.Where(func(check Check) bool { return check.Arm == arm })
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(check Check) bool {
		return check.Verdict != Untested && (!check.CardOnly || len(checks) == 1)
	})
}

// Where returns the checks for which keep is true.
func (v *Verdicts) Where(keep func(Check) bool) []Check {
	return slices.DeleteFunc(slices.Clone(v.Checks), func(check Check) bool { return !keep(check) })
}
