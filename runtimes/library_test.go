package runtimes

import (
	"strings"
	"testing"
)

func TestReleasesAreOrderedByNumberWithoutPreReleases(t *testing.T) {
	for given, want := range map[string]string{
		"v1.10.0 v1.8.0-pre.1 v1.9.1 v1.8.0":                       "v1.8.0 v1.9.1 v1.10.0",
		"2.13.1 2.13.0.2 2.0.0rc1 2.13.0 1.0.post1 1.0 3.0.0.dev4": "1.0 1.0.post1 2.13.0 2.13.0.2 2.13.1",
	} {
		if got := strings.Join(InOrder(strings.Fields(given)), " "); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
