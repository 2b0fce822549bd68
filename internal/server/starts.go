package server

import (
	"errors"
	"fmt"
	"runtime"

	"wirecost/arms"
	"wirecost/internal/plan"
)

// checkRuntime refuses an arm whose server its runtime does not have. That
// runtime would start the usual server under the arm's name.
func (l *Local) checkRuntime(arm plan.Arm) error {
	known := arm.Language()
	if known == nil || !known.InBench && l.Installed[arm.Name].Command == nil {
		return fmt.Errorf("the %s servers are not installed here", arm.Runtime)
	}
	// An arm that can neither call nor poll has no use at all.
	if reason := known.Lacks(arm.Config(), arms.Use{Mode: arms.Blocking, Reuse: true}); reason != "" &&
		known.Lacks(arm.Config(), arms.Use{Mode: arms.Polling, Reuse: true}) != "" {
		return errors.New(reason)
	}
	return nil
}

// startSlots bounds how many interpreters start at once. Each needs up to a second of CPU
// to load its SDK, so dozens of them together would all pass their time limit.
var startSlots = make(chan struct{}, 2*runtime.NumCPU())

// takeStartSlot waits for a slot, and returns what gives it back.
func takeStartSlot() (release func()) {
	startSlots <- struct{}{}
	return func() { <-startSlots }
}
