package page

import (
	"bytes"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
)

//go:embed page.html chart.html page.css
var sources embed.FS

var toneClasses = map[Tone]string{Good: "good", Doubtful: "doubtful", Bad: "bad"}

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":    Printable,
	"prose":   prose,
	"neutral": func() string { return neutral.Colour },
	"markers": func() []string { return markers },
	"tone":    func(t Tone) string { return toneClasses[t] },
}).ParseFS(sources, "*"))

// prose escapes a text, and keeps each quantity in it on one line.
func prose(text string) template.HTML {
	escaped := template.HTMLEscapeString(Printable(text))
	return template.HTML(quantity.ReplaceAllString(escaped, `<span class="q">$0</span>`))
}

type htmlSection struct {
	*entry
	Figures []htmlFigure
	// Key explains the symbols of all the figures.
	Key    []string
	Grid   *htmlTable
	Nested []htmlSection
}

type htmlFigure struct {
	drawing
	Note string
	// Picture holds the chart as a file, so that saving it takes neither a script nor a request.
	// It is a whole attribute, because a template would spell out each + of the base64 as an entity.
	Picture template.HTMLAttr
}

// HTML writes a page as one file that runs no script and makes no request.
func HTML(w io.Writer, p Page) error {
	sections := outlineOf(p)
	all, styles := drawings(p, sections)
	figures := map[*entry][]htmlFigure{}
	for _, d := range all {
		var file bytes.Buffer
		if err := d.writePicture(&file, p, styles); err != nil {
			return err
		}
		encoded := base64.StdEncoding.EncodeToString(file.Bytes())
		address := template.HTMLAttr(`href="data:image/svg+xml;base64,` + encoded + `"`)
		figures[d.section] = append(figures[d.section], htmlFigure{d, d.chart.Note, address})
	}
	ids := map[string]string{}
	for _, section := range slices.Backward(sections.all()) {
		ids[section.Title] = section.ID
	}
	return templates.ExecuteTemplate(w, "page.html", struct {
		Page
		Ran       string
		Outline   outline
		Drawn     []htmlSection
		HasCharts bool
	}{p, p.ran(), sections, htmlSections(sections, figures, ids), len(all) > 0})
}

// htmlSections joins sections with their figures. The ids are those of all sections, by title.
func htmlSections(sections outline, figures map[*entry][]htmlFigure, ids map[string]string) (drawn []htmlSection) {
	for _, section := range sections {
		next := htmlSection{entry: section, Figures: figures[section]}
		for _, f := range next.Figures {
			for _, text := range f.chart.Key {
				if !slices.Contains(next.Key, text) {
					next.Key = append(next.Key, text)
				}
			}
		}
		if section.Table != nil && len(section.Table.Columns) > 0 {
			next.Grid = newHTMLTable(*section.Table, ids)
		}
		next.Nested = htmlSections(section.Children, figures, ids)
		drawn = append(drawn, next)
	}
	return drawn
}
