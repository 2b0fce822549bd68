package check

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"wirecost/internal/check/probe"
)

// expectation is one line of a file of expected failures: [ARM] ID [INTERFACE].
type expectation struct {
	line int
	// arm and on are empty where any will do.
	arm, id, on string
}

func readExpectations(path string) ([]expectation, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	isID := func(word string) bool { return slices.Contains(IDs(), word) }
	var all []expectation
	lines := bufio.NewScanner(file)
	for number := 1; lines.Scan(); number++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		words := strings.Fields(text)
		if len(words) == 0 {
			continue
		}
		at := slices.IndexFunc(words, isID)
		if at < 0 {
			return nil, fmt.Errorf("%s:%d: no check's id in this line; write [ARM] ID [INTERFACE], as in: a2a-default a2a-03", path, number)
		}
		all = append(all, expectation{number, strings.Join(words[:at], " "), words[at], strings.Join(words[at+1:], " ")})
	}
	return all, lines.Err()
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
				if finding.Verdict == probe.Fails && e.id == check.ID && (e.arm == "" || e.arm == check.Arm) && (e.on == "" || e.on == finding.Interface) {
					listed, used[e.line] = true, true
				}
			}
			checks[i].Expected = checks[i].Expected && listed
		}
	}
	warnings := []string{}
	for _, e := range expected {
		if !used[e.line] {
			warnings = append(warnings, fmt.Sprintf("Line %d of the expected failures names %s, which did not fail here; if it is mended, remove the line.",
				e.line, strings.TrimSpace(e.arm+" "+e.id+" "+e.on)))
		}
	}
	return warnings
}
