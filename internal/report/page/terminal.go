package page

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"golang.org/x/term"
)

// The widths of text, in columns.
const (
	// usualWidth is for output whose width nothing tells.
	usualWidth = 100
	// leastWidth is the narrowest that is laid out. A narrower terminal breaks the lines itself.
	leastWidth = 30
	// widestProse keeps sentences easy to follow on a terminal that is wider. Tables use all of it.
	widestProse = 120
)

// The parameters of the terminal's styles.
const (
	bold  = "1"
	faint = "2"
)

var toneStyles = map[Tone]string{Good: "32", Doubtful: "33", Bad: "31"}

// Terminal writes a page as plain text, within the width of the terminal. For a file or a pipe that is $COLUMNS, or
// else 100. Only Code may be longer, so that it can be copied. It uses colour on a terminal unless NO_COLOR is set.
func Terminal(w io.Writer, p Page, full bool) error {
	s := screenOf(w)
	s.page(p, full)
	_, err := io.WriteString(w, s.text.String())
	return err
}

type screen struct {
	text   strings.Builder
	colour bool
	width  int
}

func screenOf(w io.Writer) *screen {
	s := &screen{}
	if file, ok := w.(*os.File); ok {
		if term.IsTerminal(int(file.Fd())) {
			s.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			s.width, _, _ = term.GetSize(int(file.Fd())) // a size of zero is one that is not known
		}
		if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); s.width <= 0 && err == nil && columns > 0 {
			s.width = columns
		}
	}
	s.width = max(cmp.Or(max(s.width, 0), usualWidth), leastWidth)
	return s
}

func (s *screen) page(p Page, full bool) {
	s.prose(bold, "", p.Title)
	if len(p.Answer) > 0 {
		s.gap()
		s.prose(strings.TrimSuffix(bold+";"+toneStyles[p.Tone], ";"), "", p.Answer[0])
		s.prose("", "", p.Answer[1:]...)
	}
	first, rest := p.split()
	closing := p.ran()
	if full {
		first = append(first, rest...)
	} else if len(rest) > 0 {
		closing = strings.TrimPrefix(closing+". "+moreHint, ". ")
	}
	for _, section := range slices.DeleteFunc(first, Section.onlyCharts) {
		s.section(section)
	}
	if closing != "" {
		s.gap()
		s.prose(faint, "", closing)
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
		lead, indent := bullet, twwidth.Width(bullet)
		for _, line := range wrap(oneLine(paragraph), min(s.width, widestProse)-indent) {
			s.line(style, lead+line)
			lead = strings.Repeat(" ", indent)
		}
	}
}

func (s *screen) line(style, text string) {
	s.text.WriteString(s.styled(style, strings.TrimRight(text, " \n")) + "\n")
}

func (s *screen) styled(style, text string) string {
	if !s.colour || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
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

// quantity matches a number with its unit and its margin, which stay on one line.
var quantity = regexp.MustCompile(`(?:± )?[\d.,]*\d(?: (?:µs|ms|s|B|[KMG]iB)\b|× )` +
	`(?: ?± [\d.,]*\d(?: (?:µs|ms|s)\b)?)?`)

// words splits text at spaces, but not within a quantity.
func words(text string) []string {
	const glue = "\x00" // Printable leaves none in a text
	list := strings.Fields(quantity.ReplaceAllStringFunc(text, func(q string) string {
		kept := strings.TrimRight(q, " ")
		return strings.ReplaceAll(kept, " ", glue) + q[len(kept):]
	}))
	for i, word := range list {
		list[i] = strings.ReplaceAll(word, glue, " ")
	}
	return list
}
