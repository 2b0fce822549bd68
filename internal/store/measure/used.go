package measure

// Used counts the operations of a scenario that have been given their inputs. Measured operations
// take theirs from the start of a file and warm-ups from its end, so that the length of a warm-up,
// which can differ from arm to arm, changes nothing that is measured.
type Used struct {
	Measured int `json:"measured"`
	Warm     int `json:"warm"`
}

// Max returns the place that is past both.
func (u Used) Max(other Used) Used {
	return Used{Measured: max(u.Measured, other.Measured), Warm: max(u.Warm, other.Warm)}
}
