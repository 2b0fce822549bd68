package page

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var oddCharts = []Chart{
	{Title: "one point", Lines: []Line{{"a", []Point{{X: 1, Y: 600}}}}},
	{Title: "zeros", Y: Axis{Log: true}, Lines: []Line{{"a", []Point{{X: 0}, {X: 1}}}}},
	{Title: "gaps", Lines: []Line{{"a", []Point{{X: 1, Y: -0.3}, {X: 2, Y: nan}, {X: 3, Y: 0.2}, {X: 4, Y: 0.1},
		{X: 5, Y: math.Inf(1)}}}, {"b", nil}}},
	{Title: "decades", X: Axis{Log: true}, Y: Axis{Log: true},
		Lines: []Line{{"a", []Point{{X: 11, Y: 300}, {X: 16 << 20, Y: 4e5}}}}},
	{Title: "no intervals", Band: &Band{"noise", nan, nan},
		Intervals: []Interval{{"a", "a", -40, nan, nan}, {"b", "b", nan, nan, nan}}},
	{Title: "waterfall", Bars: []Bar{{"up", "a", 0, []float64{300}}, {"down", "b", 300, []float64{-420}},
		{"none", "c", 0, nil}, {"unknown", "", 0, []float64{nan}}}},
	{Title: "logarithmic bars", X: Axis{Log: true},
		Bars: []Bar{{"a", "a", 0, []float64{100}}, {"b", "b", 0, []float64{0}}, {"c", "c", 0, []float64{250_000}}}},
}

func TestEveryChartIsAWellFormedPicture(t *testing.T) {
	crowded := sample(15)
	badNumber := regexp.MustCompile(`NaN|Inf|ZgotmplZ|(width|height)="-`)
	for _, chart := range slices.Concat(oddCharts, crowded.Sections[0].Charts, crowded.Sections[1].Charts) {
		var out bytes.Buffer
		if err := SVG(&out, chart, crowded.Series); err != nil {
			t.Fatal(chart.Title, err)
		}
		wellFormed(t, out.Bytes())
		if badNumber.Match(out.Bytes()) || !strings.Contains(out.String(), "<title>"+chart.Title) {
			t.Errorf("%s:\n%s", chart.Title, &out)
		}
	}
	if SVG(io.Discard, Chart{Lines: []Line{{"a", []Point{{Y: nan}}}}}, nil) == nil {
		t.Error("a chart without a number was drawn")
	}
}

func TestMarksStandAtTheirValues(t *testing.T) {
	var l seriesStyles
	row := l.layOut(Chart{Intervals: []Interval{{"a", "a", 250, 100, 500}}}).Rows[0]
	if row.Dots[0].X != 50 || row.Whisker.X != 20 || row.Whisker.End() != 100 {
		t.Errorf("interval: %+v, %+v", row.Dots, row.Whisker)
	}
	boxes := l.layOut(Chart{Parts: []string{"p", "q"},
		Bars: []Bar{{Start: 100, Values: []float64{150, 250}}}}).Rows[0].Boxes
	if !slices.Equal(boxes, []box{{20, 30, 1}, {50, 50, 0.28}}) {
		t.Errorf("bar: %+v", boxes)
	}
	points := []Point{{X: 1, Y: 0}, {X: 10, Y: 5}, {X: 20, Y: nan}, {X: 100, Y: 10}}
	if path := l.layOut(Chart{X: Axis{Log: true},
		Lines: []Line{{"a", points}}}).Curves[0].Path; path != "M0 230L50 119M100 8" {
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
		marks[l.of(name).Colour+l.of(name).Marker] = true
	}
	if len(strokes) != 28 || len(marks) != 28 {
		t.Errorf("%d lines and %d markers for 28 series", len(strokes), len(marks))
	}
}
