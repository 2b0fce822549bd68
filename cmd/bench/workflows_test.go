package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// A fork's pull request has no variables, so the name cannot come from one.
func TestExampleWorkflowsCheckOutNoStrangersRepository(t *testing.T) {
	const own = `${{ github.repository_owner }}/wirecost`
	paths, _ := filepath.Glob("../../examples/github-*.yml")
	checked := 0
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		for _, found := range regexp.MustCompile(`(?m)^ +repository: (.*)$`).FindAllSubmatch(text, -1) {
			if checked++; string(found[1]) != own {
				t.Errorf("%s checks out %s", path, found[1])
			}
		}
	}
	if checked == 0 {
		t.Error("no workflow checks out wirecost")
	}
}
