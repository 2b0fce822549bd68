package check

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wirecost/internal/check/probe"
)

// expectation is one line of a file of expected failures: [ARM] ID [INTERFACE].
type expectation struct {
	line int
	// on is the interface. An empty arm or interface matches any.
	arm, id, on string
}

func (e expectation) matches(check probe.Check, finding probe.Finding) bool {
	return e.id == check.ID && (e.arm == "" || e.arm == check.Arm) && (e.on == "" || e.on == finding.Interface)
}

func readExpectations(path string) ([]expectation, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes are replaced
	isID := func(word string) bool { return slices.Contains(IDs(), word) }
	var all []expectation
	for i, line := range strings.Split(string(data), "\n") {
		text, _, _ := strings.Cut(line, "#")
		words := strings.Fields(text)
		if len(words) == 0 {
			continue
		}
		at := slices.IndexFunc(words, isID)
		if at < 0 {
			return nil, fmt.Errorf("%s:%d: no check's id in this line; "+
				"write [ARM] ID [INTERFACE], as in: a2a-default a2a-03", path, i+1)
		}
		all = append(all, expectation{i + 1, strings.Join(words[:at], " "), words[at], strings.Join(words[at+1:], " ")})
	}
	return all, nil
}

// markExpected marks each check whose failures are all listed, and returns a
// warning for each line that names no failure.
func markExpected(checks []probe.Check, expected []expectation) []string {
	used := map[int]bool{}
	for i, check := range checks {
		checks[i].Expected = check.Verdict == probe.Fails
		for _, finding := range check.Findings {
			listed := finding.Verdict != probe.Fails
			for _, e := range expected {
				if finding.Verdict == probe.Fails && e.matches(check, finding) {
					listed, used[e.line] = true, true
				}
			}
			checks[i].Expected = checks[i].Expected && listed
		}
	}
	warnings := []string{}
	for _, e := range expected {
		if !used[e.line] {
			warnings = append(warnings, fmt.Sprintf("Line %d of the expected failures names %s, which did not fail "+
				"here; if it is mended, remove the line.", e.line, strings.TrimSpace(e.arm+" "+e.id+" "+e.on)))
		}
	}
	return warnings
}
