package plan

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// commonplace matches settings that turn up in ordinary text for other reasons.
	commonplace = regexp.MustCompile(`(?i)^(production|development|localhost|disabled|identity|no-cache|keep-alive|` +
		`\d+(\.\d+){3}(:\d+)?|\d{4}-\d\d-\d\d|` +
		`((application|text)/[a-z.+-]+(; ?charset=[\w-]+)?(, ?)?)+)$`)
	credential = regexp.MustCompile(`^(?i:bearer|basic|token|apikey|api-key) +(\S+)$`)
)

// shouldScrub leaves out short and common values, since replacing those would
// garble ordinary text. A value that is named as a credential may be shorter.
func shouldScrub(name, secret string) bool {
	if secretName.MatchString(name) {
		return len(secret) >= 4
	}
	return len(secret) >= 6 && !commonplace.MatchString(secret) && !strings.Contains(secret, portPlaceholder)
}

// Scrubber returns a replacer that takes the arm's secrets out of any text,
// such as a server's reply, in the forms in which they travel.
func (a Arm) Scrubber() *strings.Replacer {
	forms := map[string]bool{}
	add := func(name, secret string) {
		if !shouldScrub(name, secret) {
			return
		}
		inHTML, _ := json.Marshal(secret) // a string always marshals
		unescaped, _ := url.QueryUnescape(secret)
		for _, form := range []string{
			secret, cmp.Or(unescaped, secret), url.QueryEscape(secret), url.PathEscape(secret),
			jsonEscape(secret), string(inHTML[1 : len(inHTML)-1]), strings.ReplaceAll(jsonEscape(secret), "/", `\/`),
		} {
			forms[form] = true
		}
	}
	collect := func(name, secret string) string {
		if parts := credential.FindStringSubmatch(secret); parts != nil && len(parts[1]) >= 4 {
			name, secret = "token", parts[1]
		}
		add(name, secret)
		if strings.EqualFold(name, "cookie") {
			for cookie := range strings.SplitSeq(secret, ";") {
				_, content, _ := strings.Cut(cookie, "=")
				add("", content)
			}
		}
		return secret
	}
	a.mapTexts(func(key, name, text string) string { return filterSecrets(key, name, text, collect) })
	for name, secret := range a.Variables {
		collect(name, secret)
	}
	if address, err := url.Parse(a.URL); err == nil && address.User != nil {
		password, _ := address.User.Password()
		add("password", cmp.Or(password, address.User.Username()))
		add("password", base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}

	// The replacer tries its pairs in order, and one secret may begin with another.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(forms), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, form, Marker)
	}
	return strings.NewReplacer(pairs...)
}
