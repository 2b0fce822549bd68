package plan

import (
	"cmp"
	"encoding/json"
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
	// secretKey matches the keys of a call's arguments that surely hold credentials. Under
	// another secretName, such as token, a short value is taken for data.
	secretKey = regexp.MustCompile(`(?i)(` + credentialWords +
		`|(access|auth|api|refresh|bearer|session)[-_]?token|(api|private|secret|access)[-_]?key|` +
		`authorization|cookie)$`)
	// jsonPart matches a key with its colon, a string, a number or a bracket.
	jsonPart = regexp.MustCompile(`"(?:\\.|[^"\\])*"(\s*:)?|-?\d[\d.eE+-]*|[][{}]`)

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
	case "token", "client_secret":
		return filter(key, text)
	case "url", "callback_url", "path":
		return filterURL(text, filter)
	case "command", "build", "before_round":
		return filterArgument(name, text, filter)
	case "call": // a step's target may be a resource's URI
		return filterText(text, filter)
	case "input", "answer":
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
	case strings.HasSuffix(before, "c") && isScript(argument): // as after sh -c
	case parts != nil && secretName.MatchString(parts[1]):
		return parts[1] + parts[2] + filter(parts[1], parts[3])
	case isScript(argument):
	case parts != nil && strings.HasPrefix(argument, "-"):
		return parts[1] + parts[2] + filterArgument("", parts[3], filter)
	case strings.Contains(argument, "://") && !strings.HasPrefix(argument, "{"):
		argument = filterURL(argument, filter)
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

// filterInput finds credentials in a call's arguments, and keeps those valid JSON. It looks
// under keys that are named for one, and inside each string as it would in a command.
func filterInput(input string, filter textFilter) string {
	onlyNamed := func(name, secret string) string {
		if !secretName.MatchString(name) || strings.Contains(secret, "{{") {
			return secret
		}
		return filter(name, secret)
	}
	if !json.Valid([]byte(input)) {
		return filterText(input, onlyNamed)
	}
	// secretDepth counts the open brackets of a value that is secret as a whole.
	key, before, secretDepth := "", "", 0
	return jsonPart.ReplaceAllStringFunc(input, func(part string) string {
		text := part
		_ = json.Unmarshal([]byte(strings.TrimSuffix(part, ":")), &text) // what is no string stays as it is
		isSecret := secretDepth > 0 || secretKey.MatchString(key) || len(text) >= 8 && !strings.EqualFold(key, "key") &&
			secretName.MatchString(key)
		filtered := text
		switch key = ""; {
		case strings.HasSuffix(part, ":"):
			key = text
		case part == "]" || part == "}":
			secretDepth = max(secretDepth-1, 0)
		case isSecret && (part == "[" || part == "{"):
			secretDepth++
		case isSecret:
			filtered = onlyNamed("password", text)
		case mayHoldSecret(before + text):
			filtered = filterArgument(before, text, onlyNamed)
		}
		if before = text; filtered == text {
			return part
		}
		return `"` + jsonEscape(filtered) + `"`
	})
}

// hide keeps a secret's references if nothing else in it could be secret.
func hide(_, secret string) string {
	rest := strings.NewReplacer(portPlaceholder, "", upstreamPlaceholder, "", upstreamPortPlaceholder, "").
		Replace(reference.ReplaceAllString(secret, ""))
	if secret == "" || rest != secret && harmless.MatchString(rest) {
		return secret
	}
	return Marker
}

// Redacted returns the arm as it may be stored and shown. What came from a
// variable is a reference again, and any other secret is the Marker.
func (a Arm) Redacted() Arm {
	redacted := a.withoutEntry().mapTexts(func(key, name, text string) string {
		if text = cmp.Or(a.Written[text], text); key == "expect" {
			return hideEchoes(text, string(a.Input))
		}
		return filterSecrets(key, name, text, hide)
	})
	redacted.Variables, redacted.Written = nil, nil
	if marks := a.Marks(); len(marks) > 0 {
		redacted.Unstored = marks
	}
	return redacted
}

// hideEchoes takes the secrets of an input out of the text that is expected back.
func hideEchoes(expect, input string) string {
	return Arm{Input: jsonText(input)}.Scrubber().Replace(expect)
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
	files := &inputsFiles{}
	conditions, err := mapSteps(p.Conditions, func(s Step) (Step, error) {
		filled, err := s.filled(files)
		return filled, cmp.Or(s.asArm().checkStored(), err)
	})
	if err != nil {
		return Invalid(err)
	}
	p.Arms, p.Conditions = restored, conditions
	p.shareUpstreamSecrets()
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
	secrets, seen, files := map[string]string{}, map[string]bool{}, map[string]bool{}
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
		filterInput(string(s.Answer), collect)
		if files[s.InputsFile] {
			return s, nil
		}
		files[s.InputsFile] = true
		for _, input := range s.Inputs {
			if mayHoldSecret(string(input)) {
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

// secretSigns has a part of each name and prefix that the patterns look for.
var secretSigns = strings.Fields("secret pass pwd key token credential auth cookie :// -u " +
	"ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- xox sk- sk_ hf_ akia aiza eyj")

// mayHoldSecret is a quick look, which spares most of a million inputs the patterns.
func mayHoldSecret(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(secretSigns, func(sign string) bool { return strings.Contains(lower, sign) })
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
	parts, input := splitSpec(spec), ""
	for _, part := range parts {
		if value, err := part.node(""); part.key == "input" && err == nil {
			input = string(appendJSON(nil, value))
		}
	}
	for _, part := range parts {
		switch part.key {
		case "":
			out = append(out, filterArgument("", part.value, hide))
		case "expect":
			out = append(out, "expect="+hideEchoes(part.value, input))
		default:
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
	if isJSONKey(key) {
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
