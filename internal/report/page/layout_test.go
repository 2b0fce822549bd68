package page

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheAnswerIsRepeatedOnlyIfItScrollsAway(t *testing.T) {
	for height, want := range map[int]int{0: 1, 100: 1, 10: 2} {
		s := screen{width: 80, height: height}
		s.page(small())
		got := s.text.String()
		if !strings.HasPrefix(got, "Title\n\nThe answer.\n") || strings.Count(got, "The answer.") != want ||
			strings.HasSuffix(got, "The answer.\n") != (want == 2) {
			t.Errorf("in %d lines:\n%s", height, got)
		}
	}
}

func TestAFileTakesItsWidthFromColumns(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	widths := map[string]int{"": 100, "72": 72, "240": 240, "3": 30, "0": 100, "-1": 100, "wide": 100}
	for columns, want := range widths {
		t.Setenv("COLUMNS", columns)
		if s := screenOf(file); s.width != want || s.height != 0 || s.colour {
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
		{Title: "Same", Table: table}, {Title: "same!"}, {Title: "Same 2"}, {Title: "名"}, {Title: `"><b>](x)`},
		{Title: "Fold", Folded: true, Subsections: []Section{{Title: "inner", Folded: true}}},
		{Title: "Warnings", Alert: true},
	}}
	for format, c := range map[string]struct {
		links int
		says  string
	}{
		"html":     {10, `<p class="see">See: <a href="#warnings">Warnings</a></p></div>`},
		"markdown": {8, "a\n\nSee: [Warnings](#s-warnings)\n"},
	} {
		got := render(t, format, p)
		links := regexp.MustCompile(`(?:href="|\]\()#([^")]*)`).FindAllStringSubmatch(got, -1)
		if len(links) != c.links || !strings.Contains(got, c.says) || strings.Contains(got, "<b>") {
			t.Errorf("%s has %d links:\n%s", format, len(links), got)
		}
		for _, link := range links {
			if n := strings.Count(got, `id="`+link[1]+`"`); n != 1 {
				t.Errorf("%s: %d targets for %s", format, n, link[1])
			}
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
	if !strings.Contains(got, `<td class="bad">fails</td><td class="good">holds</td>`) {
		t.Errorf("got %s", got)
	}
}
