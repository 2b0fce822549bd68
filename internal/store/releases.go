package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Release is one that bench releases set out to measure. Unless it has an Error, the plan has an arm of its Version's
// name, whose baseline is the last such arm before it.
type Release struct {
	Version string `json:"version"`
	Error   string `json:"error,omitempty"`
}

// SetAside moves what a run has stored into a folder inside its own, which is then free for another run.
func (r *Run) SetAside(name string) error {
	if len(r.Keys) == 0 {
		return nil
	}
	err := os.Mkdir(filepath.Join(r.Dir, name), 0o777)
	for _, entry := range []string{HeaderFile, samplesDir, metersDir, ReportFile} {
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = os.Rename(filepath.Join(r.Dir, entry), filepath.Join(r.Dir, name, entry))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
