package experiment

import (
	"context"
	"errors"
)

// Outcome is how an experiment ended.
type Outcome struct {
	// Write is nil if nothing was measured.
	Write Writer
	// Err says why the experiment stopped early, or else what is wrong with its result: see ErrBad and ErrUndecided.
	Err error
}

// The verdicts that an error may match.
var (
	ErrBad       = errors.New("a bad verdict")
	ErrUndecided = errors.New("undecided")
)

// markedError keeps its own words, and matches one more error.
type markedError struct {
	error
	mark error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }

// Mark makes an error match another too, such as a verdict. It returns nil for nil.
func Mark(err, as error) error {
	if err == nil {
		return nil
	}
	return markedError{err, as}
}

// SayInterrupted words an interrupt for the user, and leaves any other error as it is.
func SayInterrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return Mark(errors.New("interrupted"), context.Canceled)
	}
	return err
}
