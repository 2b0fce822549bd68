package analysis

import (
	"fmt"
	"slices"
	"strings"
)

// Level says how much a Finding weighs.
type Level string

// A Warning is a reason to distrust a figure. A Note helps to read one.
const (
	Warning Level = "warning"
	Note    Level = "note"
)

// Finding is one thing that a run has to say about itself.
type Finding struct {
	// Code is stable; docs/warnings.md lists them all.
	Code  string `json:"code"`
	Level Level  `json:"level"`
	// Arm and Condition are nil for a finding about the whole run.
	Arm       *string `json:"arm"`
	Condition *int    `json:"condition"`
	Message   string  `json:"message"`
	Remedy    string  `json:"remedy"`

	// where names the cell. Findings with the same code and topic are told once.
	where, topic string
}

func (f Finding) text(message string) string {
	return fmt.Sprintf("%s. %s [%s]", strings.TrimRight(message, ". \n"), f.Remedy, f.Code)
}

// sentences tells each kind of trouble once, however many cells it touched.
func sentences(findings []Finding, level Level) []string {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Level != level })
	told := []string{}
	for _, alike := range groupBy(findings, func(f Finding) [2]string { return [2]string{f.Code, f.topic} }) {
		first := alike[0]
		switch {
		case first.where == "":
			told = append(told, first.text(first.Message))
		case len(alike) == 1:
			told = append(told, first.text(first.where+": "+first.Message))
		default:
			told = append(told, first.text(fmt.Sprintf("%s (the first of %d such cells): %s", first.where, len(alike), first.Message)))
		}
	}
	return told
}
