package analysis

import (
	"cmp"
	"fmt"
	"strings"
)

// one adapts a detector that returns a message, or "" if all is well.
func one[T any](detect func(T) string) func(T) []Finding {
	return func(subject T) []Finding {
		if message := detect(subject); message != "" {
			return []Finding{{Message: message}}
		}
		return nil
	}
}

// Level says how much a Finding weighs.
type Level string

// A Warning is a reason to distrust a figure. A Note helps to read one.
const (
	Warning Level = "warning"
	Note    Level = "note"
)

// Finding is one thing that a run has to say about itself.
type Finding struct {
	// Code is stable; Codes lists them all.
	Code  string `json:"code"`
	Level Level  `json:"level"`
	// Arm and Condition are nil for a finding about the whole run.
	Arm       *string `json:"arm"`
	Condition *int    `json:"condition"`
	Message   string  `json:"message"`
	Remedy    string  `json:"remedy"`

	// where names the cell. Findings with the same code and topic are told once.
	where, topic string
	// Gist is that of the finding's rule.
	Gist string `json:"-"`
	// caveat becomes one of the cell's Caveats.
	caveat string
}

func (r rule) complete(f Finding) Finding {
	f.Code, f.Level, f.Remedy = r.code, cmp.Or(f.Level, r.level), cmp.Or(f.Remedy, r.remedy)
	f.Gist = r.gist
	return f
}

// findings applies the rules for cells.
func (c *cellData) findings() []Finding {
	var findings []Finding
	for _, rule := range rulesFor(c.header) {
		if rule.inCell == nil || c.condition.Untimed && !rule.untimed {
			continue
		}
		for _, f := range rule.inCell(c) {
			f.Arm, f.Condition, f.where = new(c.Arm), new(c.Condition), fmt.Sprintf("%s (%s)", c.Arm, c.Title)
			findings = append(findings, rule.complete(f))
			if f.caveat != "" {
				c.Caveats = append(c.Caveats, f.caveat)
			}
		}
	}
	return findings
}

// findings applies the rules for the whole run.
func (s *Summary) findings() []Finding {
	findings := []Finding{}
	for _, rule := range rulesFor(s.Header) {
		if rule.inRun == nil {
			continue
		}
		for _, f := range rule.inRun(s) {
			f.topic = f.Message
			findings = append(findings, rule.complete(f))
		}
	}
	return findings
}

// sentence tells the finding after a prefix, such as the name of its cell.
func (f Finding) sentence(prefix string) string {
	return fmt.Sprintf("%s%s. %s [%s]", prefix, strings.TrimRight(f.Message, ". \n"), f.Remedy, f.Code)
}

// Warnings tells those of some findings that are warnings, as Summary.Warnings does for all.
func Warnings(findings []Finding) []string { return sentences(findings, Warning) }

// sentences tells each kind of trouble once, however many cells it touched.
func sentences(findings []Finding, level Level) []string {
	findings = Filter(findings, func(f Finding) bool { return f.Level == level })
	told := []string{}
	for _, alike := range GroupBy(findings, func(f Finding) [2]string { return [2]string{f.Code, f.topic} }) {
		prefix := alike[0].where
		switch {
		case prefix == "":
		case len(alike) == 1:
			prefix += ": "
		case len(alike) == 2:
			prefix += ", and likewise " + alike[1].where + ": "
		default:
			prefix += fmt.Sprintf(", the first of %d such cells: ", len(alike))
		}
		told = append(told, alike[0].sentence(prefix))
	}
	return told
}
