package main

import (
	"context"
	"errors"

	"wirecost/internal/analysis/compare"
	"wirecost/internal/experiment"
	"wirecost/internal/plan"
)

// exitCode is an exit status of bench. Scripts rely on the numbers.
type exitCode int

const (
	exitOK          exitCode = 0
	exitFailed      exitCode = 1 // could not do the work
	exitUsage       exitCode = 2 // bad flags or a bad plan
	exitBadVerdict  exitCode = 3
	exitUndecided   exitCode = 4
	exitInterrupted exitCode = 130
)

// exitMeanings explains each code to users.
var exitMeanings = map[exitCode]string{
	exitOK:     "Done, and all is well.",
	exitFailed: "Could not do the work.",
	exitUsage:  "Bad flags or a bad plan.",
	exitBadVerdict: "Done, with a bad verdict: failed or shed operations, a regression, a cost past its budget, " +
		"or a broken MUST.",
	exitUndecided: "Undecided: a comparison that the rounds cannot settle, a run short of its precision, " +
		"a budget that some cell could not be held to, or a check that could test nothing.",
	exitInterrupted: "Interrupted. Finished work is stored, and --resume does the rest.",
}

// codeOf returns the exit code for what a command returned.
func codeOf(err error) exitCode {
	switch {
	case err == nil:
		return exitOK
	case plan.IsInvalid(err):
		return exitUsage
	case errors.Is(err, compare.ErrRegression), errors.Is(err, experiment.ErrBad):
		return exitBadVerdict
	case errors.Is(err, compare.ErrUndecided), errors.Is(err, experiment.ErrUndecided):
		return exitUndecided
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	return exitFailed
}
