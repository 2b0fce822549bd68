package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Marker stands in for a secret. It needs no quoting in a URL, in YAML or in a shell.
const Marker = "REDACTED"

var (
	// harmless matches what may stand around ${NAME} references without being secret itself.
	harmless = regexp.MustCompile(`^(?i:bearer|basic|token|apikey|api-key)? ?[ :;,/=]*$`)
	// secretName matches the names of flags, headers and variables that hold credentials.
	secretName = regexp.MustCompile(
		`(?i)(token|secret|passw(or)?d|pass|key|auth|authorization|credentials?|cookie|bearer|signature)$`)
	userinfo   = regexp.MustCompile(`(://)([^/?#\s]*)@`)
	queryValue = regexp.MustCompile(`([?&#](?:[^=&#]*=)?)([^&#]*)`)
	assignment = regexp.MustCompile(`(?s)^([\w.-]+)(=|: ?)(.+)$`)
)

// textFilter is given a secret, with the name that it goes by, and returns what stands in its place.
type textFilter func(name, secret string) string

// filterSecrets passes each secret part of an arm's text through a filter. It
// alone knows where secrets are, so what is redacted and what is scrubbed agree.
func filterSecrets(key, name, text string, filter textFilter) string {
	switch key {
	case "headers", "env":
		return filter(name, text)
	case "token":
		return filter(key, text)
	case "url", "callback_url", "path":
		return filterURL(text, filter)
	case "command":
		return filterArgument(name, text, filter)
	}
	return text
}

func filterURL(address string, filter textFilter) string {
	address = userinfo.ReplaceAllStringFunc(address, func(found string) string {
		return "://" + filter("password", userinfo.FindStringSubmatch(found)[2]) + "@"
	})
	start := strings.IndexAny(address, "?#")
	if start < 0 {
		return address
	}
	return address[:start] + queryValue.ReplaceAllStringFunc(address[start:], func(found string) string {
		parts := queryValue.FindStringSubmatch(found)
		return parts[1] + filter(strings.Trim(parts[1], "?&#="), parts[2])
	})
}

// filterArgument finds a secret in a command from the text around it: --token X,
// --api-key=X, "Authorization: X", or its place in a URL.
func filterArgument(before, argument string, filter textFilter) string {
	if strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && secretName.MatchString(before) &&
		!strings.HasPrefix(argument, "--") {
		return filter(before, argument)
	}
	parts := assignment.FindStringSubmatch(argument)
	switch {
	case parts != nil && secretName.MatchString(parts[1]):
		return parts[1] + parts[2] + filter(parts[1], parts[3])
	case strings.Contains(argument, "://"):
		return filterURL(argument, filter)
	case parts != nil && strings.HasPrefix(argument, "-"):
		return parts[1] + parts[2] + filterArgument("", parts[3], filter)
	}
	return argument
}

// hide keeps a secret's references if nothing else in it could be secret.
func hide(_, secret string) string {
	rest := strings.ReplaceAll(reference.ReplaceAllString(secret, ""), portPlaceholder, "")
	if secret == "" || rest != secret && harmless.MatchString(rest) {
		return secret
	}
	return Marker
}

// Redacted returns the arm as it may be stored and shown. What came from a
// variable is a reference again, and any other secret is the Marker.
func (a Arm) Redacted() Arm {
	redacted := a.mapTexts(func(key, name, text string) string {
		return filterSecrets(key, name, cmp.Or(a.Written[text], text), hide)
	})
	redacted.Variables, redacted.Written = nil, nil
	return redacted
}

// Redacted returns the plan with every arm redacted.
func (p *Plan) Redacted() Plan {
	redacted := *p
	redacted.Arms = slices.Clone(p.Arms)
	for i, arm := range p.Arms {
		redacted.Arms[i] = arm.Redacted()
	}
	return redacted
}

// Restore makes a redacted plan fit to run again, by filling in its references
// from the environment. If it fails, the plan is unchanged.
func (p *Plan) Restore() error {
	restored := slices.Clone(p.Arms)
	for i := range restored {
		arm := &restored[i]
		var err error
		arm.mapTexts(func(key, _, text string) string {
			if strings.Contains(text, Marker) {
				err = keyError(key, "its value was not stored; give the plan's file or the --arm flags again, "+
					"or next time write ${NAME} in place of a secret")
			}
			return text
		})
		if err == nil {
			err = arm.fillVariables()
		}
		if err = cmp.Or(err, arm.checkTexts()); err != nil {
			return Invalid(fmt.Errorf("arm %q: %w", arm.Name, err))
		}
	}
	p.Arms = restored
	return nil
}

// RedactArgs returns a command line as it may be stored, without the secrets in its arms and flags.
func RedactArgs(args []string) []string {
	redacted := make([]string, len(args))
	before := ""
	for i, argument := range args {
		if nextPart.MatchString(argument) {
			redacted[i] = redactSpec(argument)
		} else {
			redacted[i] = filterArgument(before, argument, hide)
		}
		before = argument
	}
	return redacted
}

func redactSpec(spec string) string {
	var out []string
	for _, part := range splitSpec(spec) {
		if part.key == "" {
			out = append(out, filterArgument("", part.value, hide))
		} else {
			out = append(out, part.key+"="+redactPart(part))
		}
	}
	return strings.Join(out, ",")
}

func redactPart(part specPart) string {
	key, name, _ := strings.Cut(part.key, ".")
	if !part.isYAML() {
		return filterSecrets(key, name, part.value, hide)
	}
	value, err := part.node("")
	if err != nil {
		return Marker
	}
	changed := false
	leaves := value.list()
	for _, e := range value.entries {
		leaves = append(leaves, e.value)
	}
	for _, leaf := range leaves {
		if hidden := filterSecrets(key, name, leaf.text, hide); hidden != leaf.text {
			name, leaf.text, changed = leaf.text, hidden, true
		} else {
			name = leaf.text
		}
	}
	if !changed {
		return part.value
	}
	return string(appendJSON(nil, value))
}
