package store

// Gate is what bench gate judged a run by, so that bench compare can reach the same verdict.
type Gate struct {
	// FirstLook is the number of rounds after which the gate first looked at its figures.
	FirstLook int `json:"first_look"`
	// Threshold is a share of one, and Thresholds replace it for some metrics.
	Threshold  float64            `json:"threshold"`
	Thresholds map[string]float64 `json:"thresholds,omitempty"`
	// Metrics are those that decide, or nil for the usual ones.
	Metrics []string `json:"metrics,omitempty"`
	// Usual says that the Metrics are some of the usual ones, and keep their default thresholds.
	Usual bool `json:"usual,omitempty"`
	// LeftOut names the paths of the built-in plan that were taken out of it, since they do not suit the arms.
	LeftOut []string `json:"left_out,omitempty"`
}

// SDKLabel names the server's SDK by its version or, for a git checkout, by its commit and whether it was clean.
func (s Server) SDKLabel() string {
	if s.SDKCommit == "" {
		return s.SDKVersion
	}
	commit := s.SDKCommit[:min(len(s.SDKCommit), 12)]
	if s.SDKDirty {
		return commit + " (dirty)"
	}
	return commit + " (clean)"
}
