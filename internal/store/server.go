package store

import (
	"fmt"
	"slices"
)

// SetServer notes an arm's running server. Once the run has a block, it refuses another than the one noted.
// The caller saves the header.
func (r *Run) SetServer(arm int, now Server) error {
	before := r.Header.Servers[arm]
	before.Content = now.Content // An older run has none, and SDKVersion changes with it.
	if len(r.Keys) > 0 && before != now {
		return fmt.Errorf("arm %s: the server was %s and is now %s; one run cannot hold both, so start a new one",
			now.Arm, before.versions(), now.versions())
	}
	r.Header.Servers[arm] = now
	return nil
}

func (s Server) versions() string {
	all := []string{s.Go, s.RuntimeVersion, s.SDKVersion, s.SDKCommit, s.Packages, s.Revision, string(s.Transport)}
	return fmt.Sprintf("%q", slices.DeleteFunc(all, func(version string) bool { return version == "" }))
}
