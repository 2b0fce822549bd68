package store

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWalkFindsRunsAtAnyDepthAndGoesOnPastABrokenOne(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"broken", "deep/er"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS("../report/testdata/format1")); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "broken", HeaderFile), []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	var found []string
	skipped, err := Walk(t.Context(), dir, func(path string, _ *Run) error {
		found = append(found, filepath.ToSlash(path))
		return nil
	})
	if err != nil || len(skipped) != 1 || !slices.Equal(found, []string{"deep/er"}) {
		t.Errorf("found %v, skipped %v: %v", found, skipped, err)
	}
}
