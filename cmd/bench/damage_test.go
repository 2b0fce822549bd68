package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"wirecost/internal/plan"
	"wirecost/internal/registry"
)

// Each value of run.json is edited in turn. Whether the run then opens or is refused, nothing panics.
func TestAnEditedHeaderNeverPanics(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../internal/report/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "run.json")
	original, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	bench := newApp(registry.Protocols(), io.Discard, io.Discard)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	opened, refused := 0, 0
	for _, at := range regexp.MustCompile(`": (\d+|"[^"]*"|\[)`).FindAllSubmatchIndex(original, -1) {
		edits := []string{"0", "-1", "9000000000000000000"}
		switch original[at[2]] {
		case '"':
			edits = []string{`"other"`}
		case '[':
			edits = []string{`[], "unknown": [`, `[{},`}
		}
		for _, edit := range edits {
			edited := fmt.Appendf(nil, "%s%s%s", original[:at[2]], edit, original[at[3]:])
			if err := os.WriteFile(path, edited, 0o666); err != nil {
				t.Fatal(err)
			}
			if bench.execute(t.Context(), []string{"report", dir, "--format", "html"}) != exitOK {
				refused++
				continue
			}
			opened++
			bench.execute(t.Context(), []string{"compare", dir})
			bench.Resume(interrupted, dir, nil, plan.Overrides{}, nil)
		}
	}
	if opened < 20 || refused < 20 {
		t.Errorf("%d edits opened and %d were refused, so the edits miss their mark", opened, refused)
	}
}
