// Package exit ties errors to the exit codes that scripts rely on.
package exit

import (
	"context"
	"errors"
)

// Code is an exit status of bench.
type Code int

// The exit codes.
const (
	OK          Code = 0
	Failed      Code = 1 // could not do the work
	Usage       Code = 2 // bad flags or a bad plan
	BadVerdict  Code = 3
	Undecided   Code = 4
	Interrupted Code = 130
)

type codedError struct {
	error
	code Code
}

func (e codedError) Unwrap() error { return e.error }

// With marks an error with its code. It returns nil for nil.
func With(code Code, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// Of returns the code for an error; one without a mark is Failed.
func Of(err error) Code {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	return Failed
}
