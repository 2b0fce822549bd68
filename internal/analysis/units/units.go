// Package units writes times, sizes and counts for people to read. Findings and
// reports share it, so that a figure looks the same wherever it appears.
package units

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Missing stands for a number that was not measured.
const Missing = "–"

// Unit is what a metric is measured in.
type Unit struct {
	// Symbol labels an axis.
	Symbol string
	Format func(float64) string
}

// The units.
var (
	Time   = Unit{"µs", Micros}
	Size   = Unit{"bytes", Bytes}
	Number = Unit{"per operation", Count}
	// Tokens are whole, since the fraction of a mean tells only which texts were drawn.
	Tokens = Unit{"tokens", func(n float64) string { return Count(math.Round(n)) }}
	Share  = Unit{"share of operations", func(share float64) string { return Count(100*share) + "%" }}
	OfCore = Unit{"share of a core", func(share float64) string { return decimals(100*share, 2) + "%" }}
)

// Optional formats a figure that may not have been measured.
func Optional[T any](value *T, format func(T) string) string {
	if value == nil {
		return Missing
	}
	return format(*value)
}

// Micros formats a time given in microseconds, to three digits: "312 µs", "1.42 ms", "15.0 s".
func Micros(us float64) string {
	switch size := math.Abs(us); {
	case !Finite(us):
		return Missing
	case size < 9.95:
		return decimals(us, 1) + " µs"
	case size < 999.5:
		return decimals(us, 0) + " µs"
	case size < 999.5e3:
		return threeDigits(us/1e3) + " ms"
	}
	return threeDigits(us/1e6) + " s"
}

// Rough is Micros to two digits, for a time that is known no better: "310 µs", "1.4 ms".
func Rough(us float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(us, 'e', 1, 64), 64) // it reads what it wrote
	number, unit, _ := strings.Cut(Micros(rounded), " ")
	if strings.Contains(number, ".") && unit != "µs" {
		number = strings.TrimSuffix(number[:len(number)-1], ".")
	}
	return strings.TrimSpace(number + " " + unit)
}

// SignedMicros formats a difference of times: "+312 µs".
func SignedMicros(us float64) string { return Signed(Micros, us) }

// Signed formats a difference with its sign, unless it rounds to zero.
func Signed(format func(float64) string, difference float64) string {
	text := format(difference)
	if difference > 0 && strings.ContainsAny(text, "123456789") {
		return "+" + text
	}
	return text
}

// Bytes formats a size, to the byte below 100,000: "1,204 B", "1.50 MiB".
func Bytes(n float64) string {
	if !Finite(n) {
		return Missing
	}
	if math.Abs(n) < 99_999.5 {
		return decimals(n, 0) + " B"
	}
	units := []string{" KiB", " MiB", " GiB"}
	for n /= 1024; math.Abs(n) >= 999.5 && len(units) > 1; n /= 1024 {
		units = units[1:]
	}
	return threeDigits(n) + units[0]
}

// Count formats a count or a mean of counts: "3,000", "4.25", "1". A small
// count is never rounded to zero.
func Count(n float64) string {
	switch size := math.Abs(n); {
	case !Finite(n):
		return Missing
	case size >= 99.95 || n == 0:
		return decimals(n, 0)
	case size < 0.1:
		return decimals(n, 1-int(math.Floor(math.Log10(size))))
	}
	return strings.TrimSuffix(strings.TrimRight(threeDigits(n), "0"), ".")
}

// Times formats a ratio: "1.42×".
func Times(ratio float64) string { return decimals(ratio, 2) + "×" }

// Percent formats a share of one: "12.5%".
func Percent(share float64) string {
	if !Finite(share) {
		return Missing
	}
	return decimals(100*share, 1) + "%"
}

func threeDigits(n float64) string {
	switch size := math.Abs(n); {
	case size < 9.995:
		return decimals(n, 2)
	case size < 99.95:
		return decimals(n, 1)
	}
	return decimals(n, 0)
}

// decimals rounds, groups the thousands and never writes a negative zero.
func decimals(n float64, places int) string {
	if places == 0 {
		return humanize.Commaf(math.Round(n) + 0)
	}
	text := strconv.FormatFloat(n, 'f', places, 64)
	if !strings.ContainsAny(text, "123456789") {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Finite reports whether a number is neither NaN nor infinite.
func Finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }
