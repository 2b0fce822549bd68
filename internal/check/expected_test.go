package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestExpectedFailuresAreReadAsWindowsSavesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "expected.txt")
	if err := os.WriteFile(path, []byte("\ufeffmine a2a-03 rest 1.0\r\n\r\na2a-04\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := readExpectations(path)
	want := []expectation{{1, "mine", "a2a-03", "rest 1.0"}, {3, "", "a2a-04", ""}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
