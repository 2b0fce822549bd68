package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	reference      = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
	referenceStart = regexp.MustCompile(`\$\$\{|` + reference.String() + `|\$\{`)
)

// expand replaces each ${NAME} with what use makes of the variable, and $${ with ${.
func expand(s string, use func(name, value string) string) (string, error) {
	var failure error
	total := len(s)
	s = referenceStart.ReplaceAllStringFunc(s, func(found string) string {
		if found == "$${" {
			return "${"
		}
		name := strings.Trim(found, "${}")
		value, set := os.LookupEnv(name)
		switch total += len(value); {
		case failure != nil:
		case name == "":
			failure = errors.New("a variable is written ${NAME}; write $${ for the two characters themselves")
		case !set:
			failure = fmt.Errorf("the environment variable %s is not set", name)
		case value == "":
			failure = fmt.Errorf("the environment variable %s is empty", name)
		case total > maxSize:
			failure = errors.New("with its variables filled in, the text is larger than the limit of 1 MiB")
		default:
			return use(name, value)
		}
		return ""
	})
	return s, failure
}

// mapTexts returns a copy of the arm with each text that may hold a secret
// replaced. The name is that of a header or variable, or the argument before.
func (a Arm) mapTexts(replace func(key, name, text string) string) Arm {
	for _, field := range []struct {
		key  string
		text *string
	}{
		{"url", &a.URL}, {"image", &a.Image}, {"path", &a.Path}, {"call", &a.Call}, {"expect", &a.Expect},
		{"token", &a.Token}, {"callback_listen", &a.CallbackListen}, {"callback_url", &a.CallbackURL},
		{"client_id", &a.ClientID}, {"client_secret", &a.ClientSecret},
	} {
		if *field.text != "" {
			*field.text = replace(field.key, "", *field.text)
		}
	}
	if a.Input != nil {
		a.Input = jsonText(replace("input", "", string(a.Input)))
	}
	if a.Answer != nil {
		a.Answer = jsonText(replace("answer", "", string(a.Answer)))
	}
	arguments := func(key string, command []string) []string {
		replaced, before := slices.Clone(command), ""
		for i, argument := range command {
			replaced[i], before = replace(key, before, argument), argument
		}
		return replaced
	}
	a.Command, a.BeforeRound = arguments("command", a.Command), arguments("before_round", a.BeforeRound)
	a.Build = arguments("build", a.Build)
	named := func(key string, texts map[string]string) map[string]string {
		texts = maps.Clone(texts)
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			texts[name] = replace(key, name, texts[name])
		}
		return texts
	}
	a.Headers, a.Env = named("headers", a.Headers), named("env", a.Env)
	return a
}

// isJSONKey reports whether a key's text is JSON.
func isJSONKey(key string) bool { return key == "input" || key == "answer" }

// fillVariables fills in the arm's variables, and remembers them for Redacted and Scrubber.
func (a *Arm) fillVariables() error {
	var failure error
	variables, written := map[string]string{}, map[string]string{}
	*a = a.mapTexts(func(key, _, text string) string {
		filled, err := expand(text, func(name, value string) string {
			if variables[name] = value; isJSONKey(key) {
				return jsonEscape(value)
			}
			return value
		})
		if err != nil {
			failure = cmp.Or(failure, keyError(key, "%v", err))
		}
		if filled != text {
			written[filled] = text
		}
		return filled
	})
	if len(written) > 0 {
		a.Variables, a.Written = variables, written
	}
	return failure
}
