package drive

// ArmError says that one arm's server did not start, or ended by itself.
type ArmError struct {
	Arm string
	Err error
}

func (e *ArmError) Error() string { return "arm " + e.Arm + ": " + e.Err.Error() }

func (e *ArmError) Unwrap() error { return e.Err }
