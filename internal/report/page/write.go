package page

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

// chartPrefix starts the format of a chosen chart.
const chartPrefix = "svg:"

// ChartFormat returns the format in which Write draws one chart, given by its number or by words of its name.
func ChartFormat(choice string) string { return chartPrefix + choice }

// IsChart reports whether a format is "svg" or a ChartFormat.
func IsChart(format string) bool { return format == "svg" || strings.HasPrefix(format, chartPrefix) }

// fullSuffix ends the format of a page that is wanted whole.
const fullSuffix = ":full"

// Full returns the format in which Write gives all of a page. Most formats have it all anyway.
func Full(format string) string {
	if format == "table" || format == "markdown" {
		return format + fullSuffix
	}
	return format
}

// Writes reports whether a format is one of Write's.
func Writes(format string) bool {
	format = strings.TrimSuffix(format, fullSuffix)
	return IsChart(format) || slices.Contains([]string{"table", "markdown", "html"}, format)
}

// Write renders a page as "table", "markdown" or "html", its first chart as "svg", or any chart in a ChartFormat.
func Write(w io.Writer, format string, p Page) error {
	if choice, chosen := strings.CutPrefix(format, chartPrefix); chosen {
		return SVG(w, p, choice)
	}
	switch format, full := strings.CutSuffix(format, fullSuffix); format {
	case "svg":
		return SVG(w, p, "1")
	case "table":
		return Terminal(w, p, full)
	case "markdown":
		return Markdown(w, p, full)
	case "html":
		return HTML(w, p)
	}
	return fmt.Errorf("a page has no format %q; use table, markdown, html or svg", format)
}

// JSON writes a value, indented.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// CSVText returns text that a spreadsheet will not run as a formula. It is for
// text columns alone, since it also quotes a leading minus sign.
func CSVText(text string) string {
	text = oneLine(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

var blanks = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine is Printable for places where a line break would start something new.
func oneLine(text string) string { return blanks.Replace(Printable(text)) }

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Detail  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// JUnit writes verdicts as the XML that CI servers read.
func JUnit(w io.Writer, s Suite) error {
	suite := junitSuite{Name: oneLine(s.Name), Tests: len(s.Cases)}
	for _, c := range s.Cases {
		next := junitCase{Class: oneLine(c.Class), Name: oneLine(c.Name), Detail: Printable(c.Detail)}
		switch {
		case c.Failure != "":
			suite.Failures++
			next.Failure = &junitMessage{Printable(c.Failure)}
		case c.Skipped != "":
			suite.Skipped++
			next.Skipped = &junitMessage{Printable(c.Skipped)}
		}
		suite.Cases = append(suite.Cases, next)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
