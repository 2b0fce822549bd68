package page

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wirecost/internal/analysis/units"

	"github.com/google/go-cmp/cmp"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

var pagesDir = flag.String("pages", "", "write sample pages into this folder, for a browser")

const hostile = "<img src=x onerror=alert(1)>|`a`[b](c)\x1b[31m\u202e\nnext"

var nan = math.NaN()

// sample has every kind of content, for that many series. The last has a hostile name.
func sample(count int) Page {
	var names []string
	overhead := Chart{Title: "Overhead", X: Axis{Label: "overhead at p50 (µs)"},
		Band: &Band{"the control's noise", -12, 15}}
	latency := Chart{Title: "Latency by percentile", Y: Axis{Label: "latency (µs)", Log: true},
		X: Axis{Label: "percentile", Ticks: []Tick{{0, "p50"}, {1, "p90"}, {2, "p99"}, {3, "max"}}}}
	rounds := Chart{Title: "Round by round", X: Axis{Label: "round"}, Y: Axis{Label: "p50 (µs)"}}
	sizes := Chart{Title: "Bytes", X: Axis{Label: "bytes per operation"},
		Parts: []string{"payload", "envelope", "headers"}}
	table := NewTable("arm", "p50", "overhead", "bytes", "remark")
	for i := 1; i <= 3; i++ {
		table.Columns[i].Numeric = true
	}
	for i := range count {
		name, n := fmt.Sprint("arm-", i), float64(i)
		if i == count-1 {
			name = hostile
		}
		names = append(names, name)
		overhead.Intervals = append(overhead.Intervals, interval(name, 130*n, 110*n-10, 150*n+10))
		latency.Lines = append(latency.Lines, Line{Series: name, Points: []Point{
			{X: 0, Y: 250 + 130*n}, {X: 1, Y: 400 + 170*n}, {X: 2, Y: 900 + 400*n}, {X: 3, Y: 4000 + 2000*n},
		}})
		line := Line{Series: name}
		for round := 1.0; round <= 6; round++ {
			line.Points = append(line.Points,
				Point{X: round, Y: 250 + 130*n + 20*math.Sin(round+n), Marked: i == 1 && round == 4})
		}
		rounds.Lines = append(rounds.Lines, line)
		sizes.Bars = append(sizes.Bars, Bar{Label: fmt.Sprint("arm-", i), Series: name,
			Values: []float64{35, 120 + 90*n, 260}})
		table.Rows = append(table.Rows, Row{
			Cells: []string{name, units.Micros(250 + 130*n), units.SignedMicros(130 * n), units.Bytes(415 + 90*n),
				"as expected"},
			Tone: Tone(i % 4), Break: i == 2,
		})
	}
	return Page{
		Title: "A sample", Subtitle: "invented figures", Series: names,
		Answer: []string{"The first sentence is the answer.", "The others qualify it: " + hostile},
		Facts:  []Fact{{Name: "Machine", Value: "a small one", Brief: true}, {Name: hostile, Value: hostile}},
		Sections: []Section{
			{Title: "Overhead", Text: []string{"What each arm adds."}, Charts: []Chart{overhead, sizes}, Table: table,
				Notes: []string{hostile}},
			{Title: "Latency", Charts: []Chart{latency, rounds}},
			{Title: "Warnings", Alert: true, Items: []string{hostile, strings.Repeat("long", 60)}},
			{Title: hostile, Code: "```\n" + hostile},
		},
	}
}

func render(t *testing.T, format string, p Page) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, p); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wellFormed(t *testing.T, document []byte) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(document)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, document)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for format, want := range map[string]string{
		"table":    "<img src=x onerror=alert(1)>|`a`[b](c)\\x1b[31m\\u202e next",
		"markdown": "&lt;img src=x onerror=alert(1)&gt;\\|\\`a\\`\\[b\\](c)\\\\x1b\\[31m\\\\u202e next",
		"html":     "&lt;img src=x onerror=alert(1)&gt;|`a`[b](c)\\x1b[31m\\u202e\nnext",
	} {
		got := render(t, format, sample(15))
		if !strings.Contains(got, want) || strings.ContainsAny(got, "\x1b\u202e") {
			t.Errorf("%s lacks %q, or has a control character:\n%s", format, want, got)
		}
		if format == "html" && (strings.Contains(got, "<img") || strings.Contains(got, "ZgotmplZ")) {
			t.Errorf("the page has markup from a name, or a refused value:\n%s", got)
		}
	}
}

func small() Page {
	facts := []Fact{{Name: "CPU", Value: "one"}}
	return Page{Title: "Title", Answer: []string{"The answer."}, Facts: facts, Lead: []Section{
		{Title: "Cells", Notes: []string{"A note."}, Table: &Table{
			Columns: []Column{{Title: "arm"}, {Title: "p50", Numeric: true}},
			Rows: []Row{{Cells: []string{"http", "250 µs"}},
				{Cells: []string{"mcp", "1.42 ms"}, Break: true, Tone: Bad}, {Cells: []string{"short"}}},
		}},
	}, Sections: []Section{
		{Title: "Picture", Text: []string{"A caption."}, Charts: []Chart{{}}},
		{Title: "Plan", Code: "```"},
	}}
}

func TestTextLayouts(t *testing.T) {
	for format, want := range map[string]string{
		"table": "Title\n\nThe answer.\n\nCells\narm        p50\n─────  ───────\n" +
			"http    250 µs\n\nmcp    1.42 ms\nshort\nA note.\n\n--full has every table.\n",
		Full("markdown"): "# Title\n\nThe answer.\n\n## Cells\n\n| arm   |     p50 |\n| ----- | ------: |\n" +
			"| http  |  250 µs |\n| mcp   | 1.42 ms |\n| short |         |\n\nA note.\n\n" +
			"<details>\n<summary>What was measured</summary>\n\n- CPU: one\n\n</details>\n\n" +
			"<details>\n<summary>Plan</summary>\n\n````\n```\n````\n\n</details>\n",
	} {
		if diff := cmp.Diff(want, render(t, format, small())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestColourFollowsTone(t *testing.T) {
	s := screen{colour: true, width: usualWidth}
	s.page(small(), false)
	if got := s.text.String(); !strings.Contains(got, "\nhttp    250 µs\n\n\x1b[31mmcp    1.42 ms\x1b[0m\nshort\n") {
		t.Errorf("got %q", got)
	}
}

func TestTerminalKeepsItsWidthAndItsNumbers(t *testing.T) {
	for round := range 100 {
		p, numbers := sample(3), round/4
		s := screen{width: []int{40, 80, 100, 200}[round%4]}
		table := &Table{
			Columns: []Column{{Title: "name"}, {Title: "about"}},
			Rows:    []Row{{Cells: []string{strings.Repeat("名", 70), strings.Repeat("some words ", 30)}}},
		}
		for range numbers {
			table.Columns = append(table.Columns, Column{Title: "a rather long title", Numeric: true})
			table.Rows[0].Cells = append(table.Rows[0].Cells, "+1.42 ms ± 3 µs")
		}
		p.Sections[0].Table = table
		s.page(p, true)
		got := s.text.String()
		for line := range strings.Lines(got) {
			if twwidth.Width(line) > s.width && !strings.HasPrefix(line, "  <img") { // code stays whole, to be copied
				t.Fatalf("%d numbers: too long: %s", numbers, line)
			}
		}
		if n := strings.Count(got, "+1.42 ms ± 3 µs"); n != numbers {
			t.Fatalf("%d of %d numbers are whole:\n%s", n, numbers, got)
		}
	}
}

func TestMarkdownEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"max_wait _a_":       `max_wait \_a\_`,
		"- item":             `\- item`,
		"---":                `\---`,
		"1. item":            `1\. item`,
		"1.42 ms, -3 µs":     "1.42 ms, -3 µs",
		"    # code":         `\# code`,
		"http://a www.b @me": "http:&#8288;//a www&#8288;.b @&#8288;me",
	} {
		if got := markdownBlock(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNumbersAndCSVText(t *testing.T) {
	for _, pair := range [][2]string{
		{units.Micros(312.4), "312 µs"}, {units.Micros(999.6), "1.00 ms"}, {units.Micros(1420), "1.42 ms"},
		{units.Micros(15e6), "15.0 s"},
		{units.Micros(999_600), "1.00 s"}, {units.Micros(-2.44), "-2.4 µs"}, {units.Micros(nan), units.Missing},
		{units.SignedMicros(312), "+312 µs"}, {units.SignedMicros(-0.01), "0.0 µs"},
		{units.SignedMicros(0.01), "0.0 µs"},
		{units.Bytes(99_999), "99,999 B"}, {units.Bytes(100_000), "97.7 KiB"}, {units.Bytes(16 << 20), "16.0 MiB"},
		{units.Bytes(-0.2), "0 B"},
		{units.Count(3000), "3,000"}, {units.Count(10), "10"}, {units.Count(4.25), "4.25"}, {units.Count(99.96), "100"},
		{units.Count(0.0004), "0.00040"}, {units.Count(0), "0"},
		{units.Percent(0.125), "12.5%"},
		{CSVText("mcp-old"), "mcp-old"}, {CSVText("=1+1"), "'=1+1"}, {CSVText("\t@x"), "' @x"},
		{CSVText("\r-1"), `\r-1`},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}

func TestJUnit(t *testing.T) {
	var out bytes.Buffer
	cases := []Case{{Name: hostile}, {Name: "b", Failure: hostile}, {Name: "c", Skipped: "why"}}
	if err := JUnit(&out, Suite{"suite", cases}); err != nil {
		t.Fatal(err)
	}
	wellFormed(t, out.Bytes())
	for _, want := range []string{`tests="3" failures="1" errors="0" skipped="1"`, `<failure message="&lt;img`,
		`<skipped message="why">`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}

func TestFifteenSeriesFitInASmallPage(t *testing.T) {
	crowded := render(t, "html", sample(15))
	if len(crowded) > 120_000 {
		t.Errorf("four charts and their files take %d bytes", len(crowded))
	}
	if *pagesDir == "" {
		return
	}
	odd := Page{Title: "Odd charts", Answer: []string{hostile}, Sections: []Section{{Charts: oddCharts}}}
	for name, text := range map[string]string{"crowded": crowded, "plain": render(t, "html", sample(4)),
		"odd": render(t, "html", odd)} {
		if err := os.WriteFile(filepath.Join(*pagesDir, name+".html"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
