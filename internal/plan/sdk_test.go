package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnSDKNamesItsPackageOrIsRefused(t *testing.T) {
	checkout := t.TempDir()
	if err := os.WriteFile(filepath.Join(checkout, "go.mod"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for keys, want := range map[string]string{
		"sdk=latest":                         "rich-sdk",
		"sdk=" + checkout:                    "rich-sdk",
		"sdk=" + checkout + "@main":          "rich-sdk",
		"sdk=v1.10.0":                        "rich-sdk",
		"runtime=python,sdk=1.0rc1":          "rich-sdk",
		"runtime=node,sdk=0.10.0":            "rich-classic",
		"runtime=node,sdk=0.4.9":             "needs rich-classic 0.5.0 or later",
		"runtime=node,sdk=1.2":               "is not a version",
		"runtime=node,sdk=npm:other@1.0.0":   "is not a version",
		"library=nonesuch":                   "has no library",
		"sdk=" + checkout + "@":              "no git ref after the @",
		"runtime=node,sdk=" + checkout + "@": "no git ref after the @",
		"sdk=":                               "sdk: ",
	} {
		arm, err := ParseArm(toys, "rich,"+keys)
		if err == nil && arm.Package() != want ||
			err != nil && (!IsInvalid(err) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q and %v, want %q", keys, arm.Package(), err, want)
		}
	}
}
