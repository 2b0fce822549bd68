package runtimes

import (
	"regexp"
	"slices"
	"strconv"
)

// Library is one line of releases of a package on which a protocol's server can rest. The arm keys library and sdk
// choose it.
type Library struct {
	Protocol string
	// Name is the word that plans use. It is empty for the protocol's official SDK.
	Name string
	// Package is the name under which the runtime's package tool knows it.
	Package string
	// Oldest is the first release that the server works with. Its pre-releases count too.
	Oldest string
	// Tested holds the releases that package contract tests beside the pinned one. A line that is not the newest
	// is tested at Oldest if it names none.
	Tested []string
}

// Libraries holds a runtime's libraries. One whose older releases are another package has a row for each, the newest
// first.
type Libraries []Library

// Lines returns the rows of one library. There are none for a protocol whose server needs no SDK.
func (all Libraries) Lines(protocol, name string) Libraries {
	other := func(l Library) bool { return l.Protocol != protocol || l.Name != name }
	return slices.DeleteFunc(slices.Clone(all), other)
}

// For returns the line that holds a value of the arm key sdk, or nil. What is no version, such as "", "latest" or a
// checkout's path, is on the newest line.
func (all Libraries) For(protocol, name, sdk string) *Library {
	for _, line := range all.Lines(protocol, name) {
		if !Older(sdk, line.Oldest) {
			return &line
		}
	}
	return nil
}

var releaseNumbers = regexp.MustCompile(`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?`)

// Older reports whether a version comes before another, by their first three numbers alone. It is false if either
// is no version.
func Older(version, than string) bool {
	a, b := releaseNumbers.FindStringSubmatch(version), releaseNumbers.FindStringSubmatch(than)
	return a != nil && b != nil && slices.CompareFunc(a[1:], b[1:], func(x, y string) int {
		m, _ := strconv.Atoi(x) // a number that is left out is zero
		n, _ := strconv.Atoi(y)
		return m - n
	}) < 0
}

var finalRelease, digits = regexp.MustCompile(`^v?\d+(\.\d+)*(\.post\d+|\+.*)?$`), regexp.MustCompile(`\d+`)

// InOrder returns the versions that are no pre-releases, the oldest first.
func InOrder(versions []string) []string {
	numbers := func(version string) (all []int) {
		for _, text := range digits.FindAllString(version, -1) {
			n, _ := strconv.Atoi(text) // one that is too large is the largest
			all = append(all, n)
		}
		return all
	}
	final := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !finalRelease.MatchString(v) })
	slices.SortFunc(final, func(a, b string) int { return slices.Compare(numbers(a), numbers(b)) })
	return slices.Compact(final)
}

// SemanticVersion is a Runtime.Version for the registries that want all three numbers.
var SemanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)
