package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Marker stands in for a secret. It needs no quoting in a URL, in YAML or in a shell.
const Marker = "REDACTED"

// credentialWords end a name that can only be a credential's, wherever it stands.
const credentialWords = `secret|passw(?:or)?d|passphrase|pwd|api_?key|(?:access|auth|api|refresh)token|credentials?`

var (
	// harmless matches what may stand around ${NAME} references without being secret itself.
	harmless = regexp.MustCompile(`^(?i:bearer|basic|token|apikey|api-key)? ?[ :;,/=]*$`)
	// secretName matches the names of flags, headers and variables that hold credentials.
	secretName = regexp.MustCompile(`(?i)(` + credentialWords +
		`|token|pass|key|auth|authorization|cookie|bearer|signature)$`)
	// namedSecret matches a credential inside a longer text, such as a shell's script, JSON or a reply:
	// its name, what stands between, and its value, which may be in quotes.
	namedSecret = regexp.MustCompile(`(?i)([\w.-]*(?:` + credentialWords +
		`|[-_]token|\btoken|[-_]key|[-_]pass|authorization))` +
		`(\\?["']? ?[=:] ?| +)` +
		`((?:bearer |basic )?(?:"[^"]*"|'[^']*'|\\"[^"]*\\"|\$\{\w+\}|[^\s"'&;,{}\[\]]+))`)
	// issuedToken matches credentials that their issuers mark with a prefix.
	issuedToken = regexp.MustCompile(
		`\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|sk_live_|hf_|AKIA|AIza|eyJ)[\w.-]{16,}`)
	// shellVariable is a reference that the user's own shell fills in.
	shellVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	// secretMember matches a JSON member that holds a credential, in two parts: up to its value, and the value.
	secretMember = regexp.MustCompile(`(?i)("[\w.-]*(?:` + credentialWords +
		`|(?:access|auth|api)[-_]token)": ?")((?:\\.|[^"\\])+)"`)

	urlInText       = regexp.MustCompile(`\w+://[^\s"']+`)
	userAndPassword = regexp.MustCompile(`^[\w.@-]+:.*[^\d]`)
	userinfo        = regexp.MustCompile(`(://)([^/?#\s]*)@`)
	queryValue      = regexp.MustCompile(`([?&#](?:[^=&#]*=)?)([^&#]*)`)
	assignment      = regexp.MustCompile(`(?s)^([\w.-]+)(=|: ?)(.+)$`)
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
	case "command", "before_round":
		return filterArgument(name, text, filter)
	case "call": // a step's target may be a resource's URI
		return filterText(text, filter)
	case "input":
		return filterInput(text, filter)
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
	case (before == "-u" || before == "--user") && userAndPassword.MatchString(argument):
		user, password, _ := strings.Cut(argument, ":")
		return user + ":" + filter("password", password)
	case isScript(argument):
		return filterText(argument, filter)
	case parts != nil && secretName.MatchString(parts[1]):
		return parts[1] + parts[2] + filter(parts[1], parts[3])
	case strings.Contains(argument, "://"):
		return filterURL(argument, filter)
	case parts != nil && strings.HasPrefix(argument, "-"):
		return parts[1] + parts[2] + filterArgument("", parts[3], filter)
	}
	return filterText(argument, filter)
}

// isScript tells several words for a shell from one setting whose value has spaces, such as a header.
func isScript(argument string) bool {
	first, _, several := strings.Cut(argument, " ")
	return several && !strings.HasSuffix(first, ":") && !strings.HasPrefix(first, "-")
}

// filterText finds credentials anywhere in a text: by their names, by their place in a URL, or by their prefix.
func filterText(text string, filter textFilter) string {
	text = namedSecret.ReplaceAllStringFunc(text, func(found string) string {
		parts := namedSecret.FindStringSubmatch(found)
		name, between, value := parts[1], parts[2], parts[3]
		bare := strings.Trim(value, `\"'`)
		// Only a flag takes its value after a space; in "the password is wrong" nothing is secret.
		if strings.TrimSpace(between) == "" && (!strings.HasPrefix(name, "-") || strings.HasPrefix(value, "--")) ||
			bare == "" || shellVariable.MatchString(bare) {
			return found
		}
		return name + between + strings.Replace(value, bare, filter("password", bare), 1)
	})
	text = urlInText.ReplaceAllStringFunc(text, func(address string) string { return filterURL(address, filter) })
	return issuedToken.ReplaceAllStringFunc(text, func(token string) string { return filter("token", token) })
}

// filterInput keeps a call's arguments valid JSON, so it looks at strings alone. A key
// named token or key may well be data, and only credentialWords count here.
func filterInput(input string, filter textFilter) string {
	input = secretMember.ReplaceAllStringFunc(input, func(found string) string {
		parts := secretMember.FindStringSubmatch(found)
		if strings.Contains(parts[2], "{{") {
			return found
		}
		return parts[1] + filter("password", parts[2]) + `"`
	})
	return issuedToken.ReplaceAllStringFunc(input, func(token string) string { return filter("token", token) })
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
	redacted.Conditions, _ = mapSteps(p.Conditions, func(s Step) (Step, error) { // this one never fails
		return s.withTextsOf(s.asArm().Redacted()), nil
	})
	return redacted
}

// Restore makes a redacted plan fit to run again, by filling in its references
// from the environment. If it fails, the plan is unchanged.
func (p *Plan) Restore() error {
	restored := slices.Clone(p.Arms)
	for i := range restored {
		arm := &restored[i]
		if err := arm.restore(); err != nil {
			return Invalid(fmt.Errorf("arm %q: %w", arm.Name, err))
		}
	}
	conditions, err := mapSteps(p.Conditions, func(s Step) (Step, error) {
		filled, err := s.filled()
		return filled, cmp.Or(s.asArm().checkStored(), err)
	})
	if err != nil {
		return Invalid(err)
	}
	p.Arms, p.Conditions = restored, conditions
	p.shareStepSecrets()
	return nil
}

// checkStored refuses an arm from which a secret was taken out.
func (a Arm) checkStored() (err error) {
	a.mapTexts(func(key, _, text string) string {
		if strings.Contains(text, Marker) {
			err = keyError(key, "its value was not stored; give the plan's file or the --arm flags again, "+
				"or next time write ${NAME} in place of a secret")
		}
		return text
	})
	return err
}

// shareStepSecrets tells each arm of the secrets in the steps, since any server may quote them in a reply.
func (p *Plan) shareStepSecrets() {
	secrets, seen := map[string]string{}, map[string]bool{}
	_, _ = mapSteps(p.Conditions, func(s Step) (Step, error) { // this one never fails
		maps.Copy(secrets, s.Variables)
		collect := func(name, secret string) string {
			if !seen[secret] && len(seen) < maxStepSecrets {
				seen[secret], secrets[fmt.Sprint(len(secrets), name)] = true, secret
			}
			return secret
		}
		filterText(s.Target, collect)
		filterInput(string(s.Input), collect)
		for _, input := range s.Inputs {
			if mayHoldSecret(input) {
				filterInput(string(input), collect)
			}
		}
		return s, nil
	})
	for i, arm := range p.Arms {
		if len(secrets) > 0 {
			p.Arms[i].Variables = maps.Clone(secrets)
			maps.Copy(p.Arms[i].Variables, arm.Variables)
		}
	}
}

// maxStepSecrets bounds the scrubber. A file with more credentials than this is test data.
const maxStepSecrets = 1000

// mayHoldSecret is a quick look for the names in credentialWords, which spares most of a million inputs the patterns.
func mayHoldSecret(input []byte) bool {
	lower := strings.ToLower(string(input))
	return slices.ContainsFunc([]string{"secret", "pass", "pwd", "key", "token", "credential"},
		func(word string) bool { return strings.Contains(lower, word) })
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
	if key == "input" {
		if plain := string(appendJSON(nil, value)); filterInput(plain, hide) != plain {
			return filterInput(plain, hide)
		}
		return part.value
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
