package page

import (
	"embed"
	"errors"
	"html/template"
	"io"
	"slices"
)

//go:embed page.html chart.html page.css
var sources embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":    Printable,
	"cell":    Row.cell,
	"neutral": func() string { return neutral.Colour },
	"tone":    func(t Tone) string { return map[Tone]string{Good: "good", Doubtful: "doubtful", Bad: "bad"}[t] },
}).ParseFS(sources, "*"))

// HTML writes a page as one file that runs no script and makes no request.
func HTML(w io.Writer, p Page) error {
	type drawnSection struct {
		Section
		Figures []*figure
	}
	series := seriesStyles{slices.Clone(p.Series)}
	sections := make([]drawnSection, len(p.Sections))
	for i, section := range p.Sections {
		sections[i].Section = section
		for _, chart := range section.Charts {
			if f := series.layOut(chart); f != nil {
				sections[i].Figures = append(sections[i].Figures, f)
			}
		}
	}
	return templates.ExecuteTemplate(w, "page.html", struct {
		Page
		Drawn []drawnSection
	}{p, sections})
}

// picture is a figure of a fixed width, with its own title and legend.
type picture struct {
	*figure
	Width, PlotWidth, Top, Bottom float64
	Placed                        []placedEntry
}

type placedEntry struct {
	legendEntry
	X, Y float64
}

// SVG writes a chart as a file of its own, in colours that read on light and
// dark backgrounds. The series are as in Page.
func SVG(w io.Writer, c Chart, series []string) error {
	const width, line, swatch = 720, 20, 52
	f := (&seriesStyles{slices.Clone(series)}).layOut(c)
	if f == nil {
		return errors.New("the chart has nothing to draw")
	}
	p := picture{figure: f, Width: width, PlotWidth: width - f.Left - f.Right - 2, Top: 30}
	if f.YLabel != "" {
		p.Top += line
	}
	p.Bottom = p.Top + f.Height + line + 6
	x := 0.0
	for _, entry := range f.Legend {
		entry.Name = shorten(entry.Name, 80)
		size := swatch + textWidth(entry.Name)
		if x == 0 || x+size > width {
			x, p.Bottom = 0, p.Bottom+line
		}
		p.Placed = append(p.Placed, placedEntry{entry, x, p.Bottom - line})
		x += size
	}
	return templates.ExecuteTemplate(w, "picture", p)
}
