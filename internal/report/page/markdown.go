package page

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Markdown writes a page in GitHub's dialect, for a pull request or a wiki.
func Markdown(w io.Writer, p Page, full bool) error {
	var d document
	d.paragraphs("# ", p.Title)
	d.paragraphs("", p.Answer...)
	first, rest := p.split()
	for _, section := range slices.DeleteFunc(first, Section.onlyCharts) {
		d.paragraphs("## ", section.Title)
		d.section(section)
	}
	d.paragraphs("", p.ran())
	if full {
		d.folds(slices.DeleteFunc(rest, Section.onlyCharts))
	}
	_, err := fmt.Fprintln(w, strings.Join(d, "\n\n"))
	return err
}

// document is a list of Markdown blocks.
type document []string

func (d *document) add(block string) { *d = append(*d, block) }

func (d *document) paragraphs(prefix string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			d.add(prefix + markdownBlock(text))
		}
	}
}

func (d *document) folds(sections []Section) {
	for _, s := range sections {
		d.add("<details>\n<summary>" + html.EscapeString(oneLine(s.Title)) + "</summary>")
		d.section(s)
		d.add("</details>")
	}
}

func (d *document) section(s Section) {
	d.paragraphs("", s.Text...)
	if s.Table != nil && len(s.Table.Columns) > 0 {
		d.add(markdownTable(*s.Table))
	}
	if len(s.Items) > 0 {
		var list document
		list.paragraphs("- ", s.Items...)
		d.add(strings.Join(list, "\n"))
	}
	if s.Code != "" {
		fence := "```"
		for strings.Contains(s.Code, fence) {
			fence += "`"
		}
		d.add(fence + "\n" + strings.TrimRight(Printable(s.Code), "\n") + "\n" + fence)
	}
	d.paragraphs("", s.Notes...)
	d.folds(s.Subsections)
}

// markdownTable pads the cells, so that the source reads as a table too.
func markdownTable(t Table) string {
	const widestPadding = 40
	lines := make([]string, len(t.Rows)+2)
	for i, column := range t.Columns {
		cells := []string{markdownInline(column.Title), "---"}
		for _, row := range t.Rows {
			cells = append(cells, markdownInline(row.cell(i)))
		}
		width := 0
		for _, cell := range cells {
			width = min(max(width, twwidth.Width(cell)), widestPadding)
		}
		cells[1] = strings.Repeat("-", width)
		if column.Numeric {
			cells[1] = cells[1][1:] + ":"
		}
		for n, cell := range cells {
			lines[n] += "| " + column.pad(cell, width) + " "
		}
	}
	return strings.Join(lines, "|\n") + "|"
}

var (
	// An underscore inside a word is matched so that it can be left alone.
	inlineMarkup = regexp.MustCompile("[\\pL\\pN]_+[\\pL\\pN]|[\\\\`*_~|$\\[\\]<>&#]")
	// GitHub links addresses and mentions even when they are escaped. A word
	// joiner, which does not show, keeps them text.
	autoLink    = regexp.MustCompile(`(?i)(:)(//)|(www)(\.)|(@)(\w)`)
	blockMarker = regexp.MustCompile(`^(\d*)([-+.)])(\s|-|$)`)
	entities    = map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;"}
)

func markdownInline(text string) string {
	text = inlineMarkup.ReplaceAllStringFunc(strings.TrimSpace(oneLine(text)), func(markup string) string {
		if len(markup) > 1 {
			return markup
		}
		if entity, ok := entities[markup]; ok {
			return entity
		}
		return `\` + markup
	})
	return autoLink.ReplaceAllString(text, "$1$3$5&#8288;$2$4$6")
}

// markdownBlock also keeps the text's start from opening a list or a rule.
func markdownBlock(text string) string {
	return blockMarker.ReplaceAllString(markdownInline(text), `$1\$2$3`)
}
