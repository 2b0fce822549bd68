package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

// WorkCall is the name under which servers offer the work function.
const WorkCall = "work"

// Traffic says what one operation of a scenario is, where it is not one call of the arm's own.
type Traffic struct {
	// Script says that an operation is one pass over all Steps, in order.
	// Otherwise it is a mix, and an operation is one step, drawn by weight.
	Script bool   `json:"script"`
	Steps  []Step `json:"steps"`
}

// Step is one step of a script or one call of a mix.
type Step struct {
	// Name is unique among the steps, and names this one's figures.
	Name   string      `json:"name"`
	Action arms.Action `json:"action"`
	// Target is the tool, the resource's URI or the prompt. A call without one is the arm's own call.
	Target string `json:"target,omitempty"`
	// Input is a JSON template for the arguments. InputsFile is the absolute path of a
	// file with one on each line, and Inputs holds those lines, to be used in turn.
	Input      json.RawMessage   `json:"input,omitempty"`
	InputsFile string            `json:"inputs_file,omitempty"`
	Inputs     []json.RawMessage `json:"-"`
	Largest    InputSize         `json:"-"`
	// InputsHash tells on a resume whether the file is still the same.
	InputsHash string `json:"inputs_hash,omitempty"`
	Expect     string `json:"expect,omitempty"`
	// Answer is the reply to the step's questions, in place of the arm's.
	Answer json.RawMessage `json:"answer,omitempty"`

	// Weight is a call's share of a mix, against the sum of all weights.
	Weight float64 `json:"weight,omitempty"`
	// Repeat is how many times in a row a script does this step, and at least one.
	Repeat int           `json:"repeat,omitempty"`
	Pause  time.Duration `json:"pause_ns,omitempty"`
	// HangUp, if set, is how long the client waits for the step's result before it leaves.
	HangUp time.Duration `json:"hang_up_ns,omitempty"`

	// Variables and Written are as in Arm.
	Variables map[string]string `json:"variables,omitempty"`
	Written   map[string]string `json:"written,omitempty"`
}

// Has reports whether any step does an action. A nil Traffic has none.
func (t *Traffic) Has(action arms.Action) bool {
	return t != nil && slices.ContainsFunc(t.Steps, func(s Step) bool { return s.Action == action })
}

// HasInputs reports whether any step takes its inputs from a file.
func (t *Traffic) HasInputs() bool {
	return t != nil && slices.ContainsFunc(t.Steps, func(s Step) bool { return s.InputsFile != "" })
}

// passTime is the least that one operation lasts, if each of its calls lasts this long.
func (t *Traffic) passTime(call time.Duration) time.Duration {
	if t == nil || !t.Script {
		return call
	}
	var total time.Duration
	for _, step := range t.Steps {
		switch step.Action {
		case arms.ActionCall, arms.ActionRead, arms.ActionPrompt:
			total += time.Duration(step.Repeat) * call
		case arms.ActionPause:
			total += time.Duration(step.Repeat) * step.Pause
		case arms.ActionStart:
			total += serverStart
		}
	}
	return total
}

// BusyTime is how long one operation uses a connection, if each of its calls does for this long.
func (t *Traffic) BusyTime(call time.Duration) time.Duration { return t.passTime(call) - t.passTime(0) }

// Key is the same for two runs of the same steps, wherever their files lie. It is empty for nil.
func (t *Traffic) Key() string {
	if t == nil {
		return ""
	}
	same := Traffic{Script: t.Script, Steps: slices.Clone(t.Steps)}
	for i := range same.Steps {
		same.Steps[i].InputsFile = ""
	}
	key, _ := json.Marshal(same) // steps always marshal
	return string(key)
}

// Call returns the request that a step makes, with its first input, or nil if the harness does the step.
func (s Step) Call() *arms.Call {
	switch s.Action {
	case arms.ActionStart, arms.ActionConnect, arms.ActionPause, arms.ActionClose, arms.ActionAbandon:
		return nil
	}
	call := &arms.Call{Action: s.Action, Target: s.Target, Input: s.Input, Answer: s.Answer}
	if len(s.Inputs) > 0 {
		call.Input = s.Inputs[0]
	}
	return call
}

// Numbered reports whether the arm's own call has a {{seq}} to fill in.
func (a Arm) Numbered() bool { return strings.Contains(string(a.Input)+" "+a.Expect, "{{seq}}") }

// lacksFor returns why an arm cannot have the sessions or the calls that a condition needs, or "".
func (a Arm) lacksFor(protocol *arms.Protocol, c Condition) string {
	further := c.Sessions > 1 || c.Traffic.Has(arms.ActionConnect)
	switch {
	case a.HasClientProcess() && (c.Traffic != nil || further || a.Numbered()):
		return fmt.Sprintf("the official client in %s, as a process of its own, makes only one kind of call in one "+
			"session; leave out client", a.Server().Runtime)
	case further && protocol.Pipes != nil && protocol.Pipes(a.Config()) && !c.Traffic.Has(arms.ActionStart):
		if c.Sessions > 1 {
			return "on stdio a process has one session"
		}
		return "step connect: on stdio a process has one session; put start before connect"
	case further && c.Mode == arms.Push && a.fixedCallbackPort():
		return "each session needs a webhook port of its own; leave the port out of callback_listen"
	}
	return ""
}

// offer says whether an arm can do every step. Only calls are made in the scenario's mode.
func (t *Traffic) offer(protocol *arms.Protocol, arm Arm, use arms.Use) arms.Offer {
	if reason := t.skip(protocol, arm); reason != "" {
		return arms.Offer{Skip: reason}
	}
	offer := protocol.Offer(arm.Config(), arms.Use{Mode: arms.Blocking, Reuse: use.Reuse})
	for _, step := range t.Steps {
		if step.Action != arms.ActionCall || offer.Skip != "" {
			continue
		}
		if offer = protocol.Offer(arm.Config().With(step.Call()), use); offer.Skip != "" {
			offer.Skip = fmt.Sprintf("step %s: %s", step.Name, offer.Skip)
		}
	}
	return offer
}

// requests is about how many requests one operation makes.
func (t *Traffic) requests() float64 {
	if t == nil || !t.Script {
		return 1
	}
	count := 0
	for _, step := range t.Steps {
		if step.Action != arms.ActionPause {
			count += step.Repeat
		}
	}
	return float64(count)
}

// defaultRate keeps a script near the default 100 requests a second.
func (t *Traffic) defaultRate() float64 {
	return max(math.Floor(100/t.requests()), 1)
}

// skip returns why an arm cannot do the steps, or "".
func (t *Traffic) skip(protocol *arms.Protocol, arm Arm) string {
	server := arm.Server()
	for _, step := range t.Steps {
		var reason string
		switch step.Action {
		case arms.ActionStart:
			if server.Origin == AtURL || server.Origin == FromImage {
				reason = "bench does not start this server; give it as a command"
			}
		case arms.ActionCall:
			if server.BuiltIn() && cmp.Or(step.Target, WorkCall) != WorkCall {
				reason = "the built-in server has only the tool " + WorkCall
			}
		case arms.ActionList, arms.ActionRead, arms.ActionPrompt:
			if reason = protocol.Name + " has no such request"; protocol.OfferAction != nil {
				reason = protocol.OfferAction(arm.Config(), step.Action)
			}
		}
		if reason != "" {
			return fmt.Sprintf("step %s: %s", step.Name, reason)
		}
	}
	return ""
}

// asArm holds a step's texts in an Arm, so that one piece of code fills in their variables and redacts them.
func (s Step) asArm() Arm {
	return Arm{
		Call: s.Target, Input: s.Input, Answer: s.Answer, Expect: s.Expect, Variables: s.Variables, Written: s.Written,
	}
}

func (s Step) withTextsOf(a Arm) Step {
	s.Target, s.Input, s.Answer, s.Expect = a.Call, a.Input, a.Answer, a.Expect
	s.Variables, s.Written = a.Variables, a.Written
	return s
}

// mapSteps returns the conditions with each step replaced. The conditions of a scenario go on sharing one Traffic.
func mapSteps(conditions []Condition, replace func(Step) (Step, error)) ([]Condition, error) {
	conditions = slices.Clone(conditions)
	byScenario := map[string]*Traffic{}
	for i, c := range conditions {
		if c.Traffic != nil && byScenario[c.Scenario] == nil {
			changed := &Traffic{Script: c.Traffic.Script}
			for _, step := range c.Traffic.Steps {
				replaced, err := replace(step)
				if err != nil {
					return nil, fmt.Errorf("step %q of %s: %w", step.Name, c.Scenario, err)
				}
				changed.Steps = append(changed.Steps, replaced)
			}
			byScenario[c.Scenario] = changed
		}
		conditions[i].Traffic = byScenario[c.Scenario]
	}
	return conditions, nil
}
