package page

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// drawing is a chart that has something to show, with its place in the page.
type drawing struct {
	*figure
	chart   Chart
	section *entry
	// Number counts the page's charts from one. Name is made of the titles of the section and the chart.
	Number int
	Name   string
}

// drawings lays out all charts of a page. A picture needs the styles that the page has given to the series.
func drawings(p Page, sections outline) (all []drawing, styles *seriesStyles) {
	styles = &seriesStyles{slices.Clone(p.Series)}
	names := slugs{}
	for _, section := range sections.all() {
		for _, chart := range section.Charts {
			if f := styles.layOut(chart, roomInPage); f != nil {
				name := names.add(section.Title + " " + chart.Title)
				all = append(all, drawing{f, chart, section, len(all) + 1, name})
			}
		}
	}
	return all, styles
}

// ErrChartChoice is in the error for a choice that is not exactly one chart. That error lists the charts.
var ErrChartChoice = errors.New("give the number or the name of one chart")

// SVG writes one chart of a page as a file that can be read without the page. The choice is the chart's number, its
// name, or words that only its name has.
func SVG(w io.Writer, p Page, choice string) error {
	all, styles := drawings(p, outlineOf(p))
	if len(all) == 0 {
		return errors.New("this result has no chart to draw")
	}
	found, problem := choose(all, choice), fmt.Sprintf("%q fits several charts; ", choice)
	switch {
	case len(found) == 1:
		return found[0].writePicture(w, p, styles)
	case choice == "":
		found, problem = all, ""
	case len(found) == 0:
		found, problem = all, fmt.Sprintf("there is no chart %q; ", choice)
	}
	var list strings.Builder
	for _, d := range found {
		fmt.Fprintf(&list, "\n%4d  %s", d.Number, d.Name)
	}
	return fmt.Errorf("%s%w:%s", problem, ErrChartChoice, &list)
}

func choose(all []drawing, choice string) (found []drawing) {
	number, err := strconv.Atoi(strings.TrimSpace(choice))
	wanted := slug(strings.TrimSuffix(choice, ".svg"))
	for _, d := range all {
		if err == nil && d.Number == number || d.Name == wanted {
			return []drawing{d}
		}
		lacks := func(word string) bool { return !slices.Contains(strings.Split(d.Name, "-"), word) }
		if err != nil && !slices.ContainsFunc(strings.Split(wanted, "-"), lacks) {
			found = append(found, d)
		}
	}
	return found
}

// picture is a figure of a fixed width on a ground of its own, light or dark as the reader prefers,
// with its own title, legend and small print.
type picture struct {
	*figure
	Heading            string
	Width, Top, Bottom float64
	Texts              []placedText
	Placed             []placedEntry
}

type placedText struct {
	Text string
	Y    float64
	textStyle
}

type textStyle struct {
	Size        float64
	Bold, Muted bool
}

type placedEntry struct {
	legendEntry
	X, Y float64
}

// The measures of a picture, in pixels. Its margin is outside its width.
const pictureWidth, pictureMargin = 720, 16

func (d drawing) writePicture(w io.Writer, of Page, styles *seriesStyles) error {
	title, plain, small := textStyle{Size: 15, Bold: true}, textStyle{Size: 12}, textStyle{Size: 11, Muted: true}
	plot := pictureWidth - d.Names
	f := styles.layOut(d.chart, room{plot, plot})
	f.Across = plot - f.Left - f.Right
	p := picture{figure: f, Width: pictureWidth}

	titles := slices.DeleteFunc([]string{d.section.Title, d.Title}, func(s string) bool { return s == "" })
	p.Heading = strings.Join(titles, ": ")
	for i, text := range titles {
		p.write(textStyle{Size: title.Size - 2*float64(i), Bold: true}, text)
	}
	p.write(small, d.section.Text...)
	p.Bottom += 8
	p.write(plain, f.YLabel)
	p.Top, p.Bottom = p.Bottom, p.Bottom+f.PlotHeight+2*tickSpace+f.Upright+4
	if !f.Named {
		p.placeLegend()
	}
	p.write(small, d.chart.Note, strings.Join(d.chart.Key, " "))
	p.Bottom += 6
	p.write(small, of.provenance(d.chart))
	return templates.ExecuteTemplate(w, "picture", p)
}

// provenance says in one paragraph what was measured for a chart, and whether its page has warnings.
func (p Page) provenance(c Chart) string {
	if c.Source != "" {
		return c.Source
	}
	texts := []string{p.Title, p.Subtitle}
	picked := slices.ContainsFunc(p.Facts, func(f Fact) bool { return f.Brief })
	brief := slices.DeleteFunc(slices.Clone(p.Facts), func(f Fact) bool { return picked && !f.Brief })
	for _, fact := range slices.Concat(c.Facts, brief) {
		texts = append(texts, fact.Name+": "+strings.TrimSuffix(fact.Value, "."))
	}
	for _, alert := range outlineOf(p).Alerts() {
		texts = append(texts, "See “"+alert.Title+"” in the full report")
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), " · ")
}

// write adds paragraphs at the bottom. SVG does not wrap text, so each line is placed here.
func (p *picture) write(style textStyle, paragraphs ...string) {
	room := pictureWidth * 12 / style.Size
	if style.Bold {
		room /= boldness
	}
	for _, paragraph := range paragraphs {
		first := len(p.Texts)
		for _, word := range words(oneLine(paragraph)) {
			if last := len(p.Texts) - 1; last >= first && textWidth(p.Texts[last].Text+" "+word) <= room {
				p.Texts[last].Text += " " + word
				continue
			}
			p.Texts = append(p.Texts, placedText{shorten(word, room), p.Bottom + style.Size, style})
			p.Bottom += style.Size + 5
		}
	}
}

func (p *picture) placeLegend() {
	const line, swatch = 20, 54
	x := 0.0
	for _, entry := range p.Legend {
		entry.Name = shorten(entry.Name, pictureWidth-swatch)
		size := swatch + textWidth(entry.Name)
		if x == 0 || x+size > pictureWidth {
			x, p.Bottom = 0, p.Bottom+line
		}
		p.Placed = append(p.Placed, placedEntry{entry, x, p.Bottom - line})
		x += size
	}
}

// XLabelDrop is how far below the plot the name of X stands.
func (p picture) XLabelDrop() float64 { return 36 + p.Upright }

// Frame is the picture with its margin.
func (p picture) Frame() (frame struct{ Corner, Width, Height float64 }) {
	frame.Corner, frame.Width, frame.Height = -pictureMargin, p.Width+2*pictureMargin, p.Bottom+2*pictureMargin
	return frame
}
