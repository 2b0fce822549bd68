package main

import (
	"context"
	"errors"

	"wirecost/internal/analysis/compare"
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

type codedError struct {
	error
	code exitCode
}

func (e codedError) Unwrap() error { return e.error }

// withCode marks an error with its exit code. It returns nil for nil.
func withCode(code exitCode, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// codeOf returns the exit code for what a command returned.
func codeOf(err error) exitCode {
	coded, marked := errors.AsType[codedError](err)
	switch {
	case err == nil:
		return exitOK
	case marked:
		return coded.code
	case plan.IsInvalid(err):
		return exitUsage
	case errors.Is(err, compare.ErrRegression):
		return exitBadVerdict
	case errors.Is(err, compare.ErrUndecided):
		return exitUndecided
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	return exitFailed
}
