package page

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable spells out the characters that could steer a terminal or reorder
// its text. Line feeds and tabs stay.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
