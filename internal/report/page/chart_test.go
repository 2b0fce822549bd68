package page

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wirecost/internal/analysis/units"
)

var oddCharts = []Chart{
	{Title: "one point", Lines: []Line{{Series: "a", Points: []Point{{X: 1, Y: 600}}}}},
	{Title: "zeros", Y: Axis{Log: true}, Lines: []Line{{Series: "a", Points: []Point{{X: 0}, {X: 1}}}}},
	{Title: "gaps", Lines: []Line{{Series: "b"}, {Series: "a", Points: []Point{
		{X: 1, Y: -0.3}, {X: 2, Y: nan}, {X: 3, Y: 0.2}, {X: 4, Y: 0.1}, {X: 5, Y: math.Inf(1)}}}}},
	{Title: "decades", X: Axis{Log: true}, Y: Axis{Log: true},
		Lines: []Line{{Series: "a", Points: []Point{{X: 11, Y: 300}, {X: 16 << 20, Y: 4e5}}}}},
	{Title: "no intervals", Band: &Band{"noise", nan, nan},
		Intervals: []Interval{interval("a", -40, nan, nan), interval("b", nan, nan, nan)}},
	{Title: "waterfall",
		Bars: []Bar{bar("up", 0, 300), bar("down", 300, -420), bar("none", 0), bar("unknown", 0, nan)}},
	{Title: "bars of unlike sizes",
		Bars: []Bar{bar("a", 0, 100), bar("b", 0, 0), bar("c", 0, 250_000)}},
}

func interval(name string, value, low, high float64) Interval {
	return Interval{Label: name, Series: name, Value: value, Low: low, High: high}
}

func bar(name string, start float64, values ...float64) Bar {
	return Bar{Label: name, Series: name, Start: start, Values: values}
}

func pageOf(charts ...Chart) Page { return Page{Sections: []Section{{Charts: charts}}} }

func TestEveryChartIsAWellFormedPicture(t *testing.T) {
	crowded := sample(15)
	badNumber := regexp.MustCompile(`NaN|Inf|ZgotmplZ|(width|height)="-`)
	for _, chart := range slices.Concat(oddCharts, crowded.Sections[0].Charts, crowded.Sections[1].Charts) {
		var out bytes.Buffer
		if err := SVG(&out, pageOf(chart), "1"); err != nil {
			t.Fatal(chart.Title, err)
		}
		wellFormed(t, out.Bytes())
		if badNumber.Match(out.Bytes()) || !strings.Contains(out.String(), "<title>"+chart.Title) {
			t.Errorf("%s:\n%s", chart.Title, &out)
		}
	}
	if SVG(io.Discard, pageOf(Chart{Lines: []Line{{Series: "a", Points: []Point{{Y: nan}}}}}), "1") == nil {
		t.Error("a chart without a number was drawn")
	}
}

func TestMarksStandAtTheirValues(t *testing.T) {
	var l seriesStyles
	row := l.layOut(Chart{Intervals: []Interval{interval("a", 250, 100, 500)}}, roomInPage).Rows[0]
	if row.Dots[0].X != 50 || row.Whisker.X != 20 || row.Whisker.End() != 100 {
		t.Errorf("interval: %+v, %+v", row.Dots, row.Whisker)
	}
	boxes := l.layOut(Chart{Parts: []string{"p", "q"},
		Bars: []Bar{{Start: 100, Values: []float64{150, 250}}}}, roomInPage).Rows[0].Boxes
	if !slices.Equal(boxes, []box{{20, 30, palette[0]}, {50, 50, palette[1]}}) {
		t.Errorf("bar: %+v", boxes)
	}
	points := []Point{{X: 1, Y: 0}, {X: 10, Y: 5}, {X: 20, Y: nan}, {X: 100, Y: 10}}
	if path := l.layOut(Chart{X: Axis{Log: true},
		Lines: []Line{{Series: "a", Points: points}}}, roomInPage).Curves[0].Path(100); path != "M0 230L50 120M100 10" {
		t.Errorf("line: %s", path)
	}
}

func TestScalesCoverTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a := random.NormFloat64() * math.Pow(10, float64(random.IntN(14)-4))
		b := a + float64(random.IntN(3))*math.Pow(10, float64(random.IntN(14)-4))
		s := newScale(Axis{Log: random.IntN(2) == 0}, []float64{a, b})
		slack := 1e-9 * (math.Abs(a) + math.Abs(b))
		if s.low > a+slack || s.high < b-slack || s.low >= s.high || len(s.ticks) > 20 {
			t.Fatalf("%v to %v: %+v", a, b, s)
		}
	}
}

func TestSeriesKeepDistinctLooks(t *testing.T) {
	l := seriesStyles{sample(28).Series}
	strokes, marks := map[string]bool{}, map[string]bool{}
	for _, name := range l.names {
		strokes[l.of(name).Colour+l.of(name).Dashes] = true
		marks[l.of(name).Colour+markers[l.of(name).Marker]] = true
	}
	if len(strokes) != 28 || len(marks) != 28 {
		t.Errorf("%d lines and %d markers for 28 series", len(strokes), len(marks))
	}
}

func TestATextReplacesEveryNumberOfItsRow(t *testing.T) {
	level := interval("a", 37, -13, 87)
	level.Text = "~"
	got := render(t, "svg",
		pageOf(Chart{Unit: units.Micros, Intervals: []Interval{level, interval("b", 1440, nan, nan)}}))
	if text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(got, " "); strings.Contains(text, "37") ||
		strings.Contains(text, "87") || !strings.Contains(got, ">~<") || !strings.Contains(got, ">1.44 ms<") {
		t.Errorf("got %s", got)
	}
}

func TestAFigureWithItsIntervalIsNotShortened(t *testing.T) {
	wide := interval("a", 186, 32.5, 1060)
	wide.Text = "186 ms (32.5 ms–1.06 s)"
	if got := render(t, "svg", pageOf(Chart{Intervals: []Interval{wide}})); !strings.Contains(got, ">"+wide.Text+"<") {
		t.Errorf("got %s", got)
	}
}

func TestInAChartWithTonesColourTellsOnlyTheTone(t *testing.T) {
	chart := Chart{Intervals: []Interval{interval("a", 1, 0, 2), interval("b", 1, 0, 2)}}
	chart.Intervals[1].Tone = Bad
	rows := new(seriesStyles).layOut(chart, roomInPage).Rows
	if rows[0].Style != neutral || rows[1].Style.Colour != toneColours[Bad] {
		t.Errorf("got %+v", rows)
	}
}

func TestManyLinesAreNamedInOrderAndApart(t *testing.T) {
	var chart Chart
	for i := range 30 {
		// Most lines end on one another, at the bottom and at the top.
		end := Point{X: 1, Y: float64(i%2*1000 + i)}
		chart.Lines = append(chart.Lines, Line{Series: fmt.Sprint("arm ", i), Points: []Point{{}, end}})
	}
	f := new(seriesStyles).layOut(chart, roomInPage)
	above := lineEnd{Y: -nameSpace}
	for _, c := range f.Curves {
		if end := *c.End; end.Label != c.Name || end.Y < above.Y+nameSpace-0.2 || end.Y > f.PlotHeight ||
			end.From.Y < above.From.Y {
			t.Errorf("%+v follows %+v", end, above)
		}
		above = *c.End
	}
}
