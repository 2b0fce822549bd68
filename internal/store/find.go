package store

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wirecost/internal/plan"
)

// Contents returns the run's header and the keys of its blocks, for readers that take an interface.
func (r *Run) Contents() (*Header, []Key) { return &r.Header, r.Keys }

// Walk opens each run at any depth under dir, and calls visit with its path
// relative to dir. It goes on past a run that cannot be opened or that visit
// rejects, and returns those errors as skipped.
func Walk(ctx context.Context, dir string, visit func(path string, run *Run) error) (skipped []error, err error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, plan.Invalid(err)
	} else if !info.IsDir() {
		return nil, plan.Invalid(fmt.Errorf("%s is a file: name the folder that holds the runs", dir))
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == HeaderFile {
			var run *Run
			if run, err = Open(filepath.Join(dir, filepath.Dir(path))); err == nil {
				err = visit(filepath.Dir(path), run)
			}
		}
		if err != nil {
			skipped = append(skipped, err)
		}
		return ctx.Err()
	})
	return skipped, err
}
