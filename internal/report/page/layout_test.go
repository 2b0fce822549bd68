package page

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFileTakesItsWidthFromColumns(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	widths := map[string]int{"": 100, "72": 72, "240": 240, "3": 30, "0": 100, "-1": 100, "wide": 100}
	for columns, want := range widths {
		t.Setenv("COLUMNS", columns)
		if s := screenOf(file); s.width != want || s.colour {
			t.Errorf("COLUMNS=%s: %+v", columns, s)
		}
	}
}

func groupedTable() *Table {
	table := NewTable("load", "arm", "overhead")
	table.Columns[2].Numeric = true
	table.Add("short, reused connection", "mcp", "+525 µs ± 34 µs")
	table.Add("", "a2a", "+1.44 ms ± 34 µs")
	table.Add("long", "mcp", "~ (±1.57 ms)").Break = true
	return table
}

func TestANarrowTerminalMakesHeadingsOfGroups(t *testing.T) {
	for width, want := range map[int]string{
		40: `arm          overhead
───  ────────────────
short, reused connection:
mcp   +525 µs ± 34 µs
a2a  +1.44 ms ± 34 µs

long:
mcp      ~ (±1.57 ms)
`, 50: `load                      arm          overhead
────────────────────────  ───  ────────────────
short, reused connection  mcp   +525 µs ± 34 µs
                          a2a  +1.44 ms ± 34 µs

long                      mcp      ~ (±1.57 ms)
`} {
		s := screen{width: width}
		s.table(*groupedTable())
		if diff := cmp.Diff(want, s.text.String()); diff != "" {
			t.Errorf("%d columns (-want +got):\n%s", width, diff)
		}
	}
}

func TestEveryLinkHasOneTarget(t *testing.T) {
	table := groupedTable()
	table.Rows[0].Links = map[int]string{2: "inner"}
	p := Page{Answer: []string{"a"}, Sections: []Section{
		{Title: "Same", Table: table}, {Title: "same!"}, {Title: "Same 2"}, {Title: "名"}, {Title: `"><b>](x)`, Code: "c"},
		{Title: "Fold", Subsections: []Section{{Title: "inner"}}},
		{Title: "Warnings", Alert: true, Items: []string{"w"}},
	}}
	got := render(t, "html", p)
	links := regexp.MustCompile(`href="#([^"]*)`).FindAllStringSubmatch(got, -1)
	if len(links) != 2 || !strings.Contains(got, `See below: <a href="#warnings">Warnings</a>`) ||
		strings.Contains(got, "<b>") {
		t.Errorf("%d links:\n%s", len(links), got)
	}
	for _, link := range links {
		if n := strings.Count(got, `id="`+link[1]+`"`); n != 1 {
			t.Errorf("%d targets for %s", n, link[1])
		}
	}
}

func TestACellCanHaveAToneOfItsOwn(t *testing.T) {
	table := NewTable("id", "one", "other")
	table.Add("a", "fails", "holds").Tones = map[int]Tone{1: Bad, 2: Good}
	table.Columns[0].Label = true
	s := screen{colour: true, width: usualWidth}
	s.table(*table)
	if got := s.text.String(); !strings.HasSuffix(got, "\na   \x1b[31mfails\x1b[0m  \x1b[32mholds\x1b[0m\n") {
		t.Errorf("got %q", got)
	}
	got := render(t, "html", Page{Sections: []Section{{Table: table}}})
	if !strings.Contains(got, `<td class="bad" data-title="one">fails</td>`+
		`<td class="good" data-title="other">holds</td>`) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheLeadAndTheAlertsAreOnTheFirstScreen(t *testing.T) {
	p := Page{Title: "T", Subtitle: "6 rounds", Facts: []Fact{{Name: "Machine", Value: "in detail", Short: "2 cores"}},
		Lead:     []Section{{Items: []string{"leading"}}},
		Sections: []Section{{Title: "More", Items: []string{"the rest"}}, {Alert: true, Items: []string{"beware"}}}}
	for _, format := range []string{"table", "markdown", "html", Full("table"), Full("markdown")} {
		first, rest, _ := strings.Cut(render(t, format, p), "What was measured")
		if !strings.Contains(first, "leading") || !strings.Contains(first, "beware") ||
			strings.Contains(first, "the rest") || !strings.Contains(first+rest, "6 rounds; 2 cores") ||
			strings.Contains(rest, "the rest") != (format != "table" && format != "markdown") {
			t.Errorf("%s:\n%s\n---\n%s", format, first, rest)
		}
	}
}

func TestANumberStaysWithItsUnitAndItsMargin(t *testing.T) {
	const text = "adds +1.28 ms ± 78 µs, or 2.61× ± 0.52 and 3× more, of 1,024 B; 5 servers"
	want := []string{"adds", "+1.28 ms ± 78 µs,", "or", "2.61× ± 0.52", "and", "3×",
		"more,", "of", "1,024 B;", "5", "servers"}
	if diff := cmp.Diff(want, words(text)); diff != "" {
		t.Error(diff)
	}
	if got := prose("<b> 1.28 ms"); got != `&lt;b&gt; <span class="q">1.28 ms</span>` {
		t.Error(got)
	}
}
