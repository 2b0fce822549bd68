package page

import (
	"io"
	"os"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"golang.org/x/term"
)

// lineWidth is the most columns that a line takes on a terminal.
const lineWidth = 100

// The parameters of the terminal's styles.
const (
	bold  = "1"
	faint = "2"
)

var toneStyles = map[Tone]string{Good: "32", Doubtful: "33", Bad: "31"}

// Terminal writes a page as plain text within 100 columns. Only Code may be
// longer, so that it can be copied. It uses colour if w is a terminal and
// NO_COLOR is not set.
func Terminal(w io.Writer, p Page) error {
	file, isFile := w.(*os.File)
	s := screen{colour: isFile && term.IsTerminal(int(file.Fd())) &&
		os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	s.page(p)
	_, err := io.WriteString(w, s.text.String())
	return err
}

type screen struct {
	text   strings.Builder
	colour bool
}

func (s *screen) page(p Page) {
	s.prose(bold, "", p.Title)
	s.prose(faint, "", p.Subtitle)
	for _, section := range p.Sections {
		if !section.Folded && !section.onlyCharts() {
			s.section(section)
		}
	}
	if len(p.Answer) > 0 {
		s.gap()
		s.prose(bold, "", p.Answer...)
	}
}

// onlyCharts reports whether a format without charts would show just a caption.
func (s Section) onlyCharts() bool {
	return len(s.Charts) > 0 && s.Table == nil && len(s.Items) == 0 && s.Code == ""
}

func (s *screen) section(section Section) {
	s.gap()
	heading := bold
	if section.Alert {
		heading += ";" + toneStyles[Doubtful]
	}
	s.prose(heading, "", section.Title)
	s.prose("", "", section.Text...)
	if section.Table != nil {
		s.table(*section.Table)
	}
	s.prose("", "- ", section.Items...)
	for line := range strings.Lines(Printable(section.Code)) {
		s.line("", "  "+line)
	}
	s.prose(faint, "", section.Notes...)
}

func (s *screen) gap() {
	if s.text.Len() > 0 {
		s.text.WriteByte('\n')
	}
}

// prose wraps paragraphs. Each starts with the bullet, and its later lines are indented by the bullet's width.
func (s *screen) prose(style, bullet string, paragraphs ...string) {
	for _, paragraph := range paragraphs {
		lead := bullet
		for _, line := range wrap(oneLine(paragraph), lineWidth-len(bullet)) {
			s.line(style, lead+line)
			lead = strings.Repeat(" ", len(bullet))
		}
	}
}

func (s *screen) line(style, text string) {
	text = strings.TrimRight(text, " \n")
	if s.colour && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	s.text.WriteString(text + "\n")
}

// wrap breaks one line of text at spaces, and inside a word only if that word
// is too long for a line of its own.
func wrap(text string, width int) []string {
	var lines []string
	for _, word := range words(text) {
		last := len(lines) - 1
		if last >= 0 && twwidth.Width(lines[last])+1+twwidth.Width(word) <= width {
			lines[last] += " " + word
			continue
		}
		start, used := 0, 0
		for i, r := range word {
			size := twwidth.Width(string(r))
			if used += size; used > width && i > start {
				lines = append(lines, word[start:i])
				start, used = i, size
			}
		}
		lines = append(lines, word[start:])
	}
	return lines
}

var unitWords = map[string]bool{"µs": true, "ms": true, "s": true, "B": true, "KiB": true, "MiB": true, "GiB": true}

// words splits text at spaces, but keeps a number with its unit.
func words(text string) []string {
	var list []string
	for word := range strings.FieldsSeq(text) {
		last := len(list) - 1
		if last >= 0 && unitWords[strings.TrimRight(word, ".,;:)]")] &&
			strings.TrimRight(list[last], "0123456789") != list[last] {
			list[last] += " " + word
		} else {
			list = append(list, word)
		}
	}
	return list
}
