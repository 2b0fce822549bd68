package plan

import "errors"

// invalidError marks a mistake in what the user asked for.
type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

// Invalid marks an error as a mistake in a plan, a flag or an argument, as
// opposed to a failure of the work itself. It returns nil for nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalidError{err}
}

// IsInvalid reports whether an error carries the mark of Invalid.
func IsInvalid(err error) bool {
	_, marked := errors.AsType[invalidError](err)
	return marked
}
