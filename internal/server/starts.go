package server

import (
	"errors"
	"runtime"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
)

// checkRuntime refuses an arm whose server its runtime does not have. That
// runtime would start the usual server under the arm's name.
func checkRuntime(arm plan.Arm) error {
	// An arm that can neither call nor poll has no use at all.
	config := arm.Config()
	if known := runtimelist.Find(string(arm.Runtime)); known != nil {
		if reason := known.Lacks(config, arms.Use{Mode: arms.Blocking, Reuse: true}); reason != "" &&
			known.Lacks(config, arms.Use{Mode: arms.Polling, Reuse: true}) != "" {
			return errors.New(reason)
		}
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
