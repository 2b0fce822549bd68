package page

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// entry is a section that can be linked to.
type entry struct {
	Section
	// ID is unique in the page. It has only small letters, digits and hyphens.
	ID string
	// Open is set for a section of the first screen.
	Open     bool
	Children outline
}

// outline is the sections of a page, or some of them.
type outline []*entry

func outlineOf(p Page) outline {
	first, rest := p.split()
	o := slugs{}.outline(slices.Concat(first, rest))
	for _, e := range o[:len(first)] {
		e.Open = true
	}
	return o
}

func (taken slugs) outline(sections []Section) (o outline) {
	for _, section := range sections {
		o = append(o, &entry{section, taken.add(section.Title), false, taken.outline(section.Subsections)})
	}
	return o
}

// Alerts returns the sections that the answer links to.
func (o outline) Alerts() outline {
	return slices.DeleteFunc(slices.Clone(o), func(e *entry) bool { return !e.Alert || e.Title == "" })
}

// all returns each section followed by its subsections.
func (o outline) all() (all outline) {
	for _, e := range o {
		all = append(append(all, e), e.Children.all()...)
	}
	return all
}

// slugs holds the names that are taken.
type slugs map[string]bool

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns a title into a name that is safe in an address, a file name and a command line.
func slug(title string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ReplaceAll(strings.ToLower(title), "'", ""), "-"), "-")
}

// add returns a title's slug, with a number if that is taken.
func (taken slugs) add(title string) string {
	first := cmp.Or(strings.TrimRight(fmt.Sprintf("%.100s", slug(title)), "-"), "untitled")
	name := first
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(first, "-", n)
	}
	taken[name] = true
	return name
}
