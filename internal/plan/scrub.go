package plan

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const lowerWords = `[A-Z]?[a-z]{0,12}`

var (
	// commonplace matches settings that turn up in ordinary text for other reasons.
	commonplace = regexp.MustCompile(`(?i)^(production|development|localhost|disabled|identity|no-cache|keep-alive|` +
		`server|client|connect|stream|message|output|status|wirecost|\d+(\.\d+){3}(:\d+)?|\d{4}-\d\d-\d\d|` +
		`((application|text)/[a-z.+-]+(; ?charset=[\w-]+)?(, ?)?)+)$`)
	switchValue = regexp.MustCompile(`(?i)^(true|false|none)$`)
	credential  = regexp.MustCompile(`^(?i:bearer|basic|token|apikey|api-key) +(\S+)$`)

	word = regexp.MustCompile(`\w+`)
	// plainWord matches what may well be a part of another word, such as a tool's name.
	plainWord = regexp.MustCompile(`^(\d+|` + lowerWords + `(_[a-z]{1,12})*)$`)
	// piece is a part of a longer setting, such as the password in a connection string. A
	// server may print one alone. Those that read like names are left, to keep its messages legible.
	piece      = regexp.MustCompile(`[^\s"'=:;,&?#\\@{}\[\]()]{6,}`)
	shortFlag  = regexp.MustCompile(`^-\w`)
	plainPiece = regexp.MustCompile(`^(([A-Z]{0,12}|` + lowerWords + `\d?|\d{1,4})([-_./]|$))+$`)
)

// Scrubber takes an arm's secrets out of any text, such as a server's reply, in the forms in which they travel.
type Scrubber struct {
	// forms are replaced wherever they stand, and words only where they stand alone.
	forms, words map[string]bool
	replacer     *strings.Replacer
}

// Replace returns the text with the Marker in place of each secret.
func (s *Scrubber) Replace(text string) string {
	return word.ReplaceAllStringFunc(s.replacer.Replace(text), func(found string) string {
		if s.words[found] {
			return Marker
		}
		return found
	})
}

// Scrubber returns the arm's scrubber.
func (a Arm) Scrubber() *Scrubber {
	s := &Scrubber{forms: map[string]bool{}, words: map[string]bool{}}
	a.mapTexts(func(key, name, text string) string { return filterSecrets(key, name, text, s.addWithPieces) })
	for name, secret := range a.Variables {
		s.addWithPieces(name, secret)
	}
	if address, err := url.Parse(a.URL); err == nil && address.User != nil {
		password, _ := address.User.Password()
		s.add("password", cmp.Or(password, address.User.Username()))
		s.add("password", base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}
	for _, text := range a.From.texts() {
		s.addWithPieces("", text)
	}
	if a.runsCommands() {
		s.addInherited(a.Withheld())
	}

	// The replacer tries its pairs in order, and one secret may begin with another.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(s.forms), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, Marker)
	}
	s.replacer = strings.NewReplacer(pairs...)
	return s
}

// addInherited adds what a command gets from this process, but for switches and the paths of files.
func (s *Scrubber) addInherited(withheld []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		isPath := filepath.IsAbs(value) && slices.ContainsFunc(filepath.SplitList(value), exists)
		if !isPath && !switchValue.MatchString(value) && !slices.Contains(withheld, name) {
			s.addWithPieces(name, value)
		}
	}
}

// addWithPieces is a textFilter that changes nothing.
func (s *Scrubber) addWithPieces(name, secret string) string {
	s.add(name, secret)
	filterText(secret, s.add)
	for _, part := range piece.FindAllString(secret, maxStepSecrets) {
		// A slash parts a path, but is also a digit of base64. A short flag may have its value joined to it.
		for _, part := range append(strings.Split(part, "/"), part, shortFlag.ReplaceAllString(part, "")) {
			if !plainPiece.MatchString(part) {
				s.add("", part)
			}
		}
	}
	if strings.EqualFold(name, "cookie") {
		for cookie := range strings.SplitSeq(secret, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			s.add("", content)
		}
	}
	return secret
}

// add leaves out short and common values, since replacing those would garble
// ordinary text. A value that is named as a credential may be shorter.
func (s *Scrubber) add(name, value string) string {
	secret, named := value, secretName.MatchString(name)
	if parts := credential.FindStringSubmatch(secret); parts != nil && len(parts[1]) >= 4 {
		secret, named = parts[1], true
	}
	switch {
	case len(secret) < 4 || reference.FindString(secret) == secret:
	case !named && (len(secret) < 6 || commonplace.MatchString(secret) || strings.Contains(secret, portPlaceholder)):
	case !named && plainWord.MatchString(secret):
		s.words[secret] = true
	default:
		inHTML, _ := json.Marshal(secret) // a string always marshals
		unescaped, _ := url.QueryUnescape(secret)
		for _, form := range []string{
			secret, cmp.Or(unescaped, secret), url.QueryEscape(secret), url.PathEscape(secret),
			jsonEscape(secret), string(inHTML[1 : len(inHTML)-1]), strings.ReplaceAll(jsonEscape(secret), "/", `\/`),
		} {
			s.forms[form] = true
		}
	}
	return value
}
