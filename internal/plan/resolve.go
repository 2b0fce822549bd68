package plan

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"wirecost/arms"
)

const portPlaceholder = "{{port}}"

var commandPlaceholders = []string{"port", "upstream", "upstream_port"}

func keyError(key, format string, args ...any) error {
	return &arms.OptionError{Key: key, Reason: fmt.Sprintf(format, args...)}
}

// rule refuses a key, for a reason, if it is broken.
type rule struct {
	key    string
	broken bool
	reason string
}

func firstBroken(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return keyError(r.key, "%s", r.reason)
		}
	}
	return nil
}

// resolve fills in an arm's defaults and refuses what makes no sense. Its
// result resolves to itself.
func (a Arm) resolve(protocol *arms.Protocol) (Arm, error) {
	a.Client, a.HTTP = cmp.Or(a.Client, WireClient), cmp.Or(a.HTTP, HTTP1)
	if a.Auth == "" && a.Token != "" {
		a.Auth = Bearer
	}
	if a.Auth == "" && a.ClientID+a.ClientSecret != "" {
		a.Auth = OAuth
	}
	a.Auth = cmp.Or(a.Auth, NoAuth)
	switch {
	case a.TLS != "":
	case a.CertFile != "":
		a.TLS = TLSMutual
	case a.CAFile != "" || hasScheme(a.URL, "https"):
		a.TLS = TLSOn
	default:
		a.TLS = TLSOff
	}
	if a.Path != "" && !strings.HasPrefix(a.Path, "/") {
		a.Path = "/" + a.Path
		if written, ok := a.Written[a.Path[1:]]; ok {
			a.Written[a.Path] = "/" + written
		}
	}

	err := cmp.Or(a.checkSource(), a.checkServer(), a.checkUpstream())
	a.resolveSetup()
	if err = cmp.Or(a.checkLibrary(), err, a.checkTexts(), a.checkCallback()); err != nil {
		return Arm{}, err
	}
	if a.Input != nil && protocol.CheckInput != nil {
		if err := protocol.CheckInput(a.Input); err != nil {
			return Arm{}, inKey("input", err)
		}
	}
	options, err := a.resolveOptions(protocol)
	if err != nil {
		return Arm{}, err
	}
	if a.Options = options; len(options) == 0 {
		a.Options = nil
	}
	if a.OnPipes(protocol) {
		return a, a.checkPipes()
	}
	return a, a.checkLink()
}

// OnPipes reports whether the arm's server speaks on its standard input and output.
func (a Arm) OnPipes(protocol *arms.Protocol) bool {
	return protocol.Pipes != nil && protocol.Pipes(a.Config())
}

// runsCommands reports whether the arm runs a program of the user's on this machine.
func (a Arm) runsCommands() bool { return a.Server().Origin == FromCommand || len(a.BeforeRound) > 0 }

func hasScheme(address, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(address), scheme+"://")
}

func (a Arm) checkServer() error {
	const (
		builtInOnly = "applies to the built-in server, not to a url, command or image"
		foreignOnly = "needs a url, command or image: the built-in server "
	)
	foreign := !a.Server().BuiltIn()
	return firstBroken(
		rule{"command", a.URL != "" && len(a.Command) > 0,
			"an arm has a url or a command, not both; path completes a command's address"},
		rule{"image", a.URL != "" && a.Image != "", "an arm has a url or an image, not both"},
		rule{"command", len(a.Command) > 0 && a.Command[0] == "", "the program's name is empty"},
		rule{"path", a.Path != "" && len(a.Command) == 0 && a.Image == "",
			"completes the address of a command or an image; a url holds its own path"},
		rule{"env", len(a.Env) > 0 && len(a.Command) == 0 && a.Image == "",
			"is for a command or an image; a built-in server inherits the environment of bench"},
		rule{"sdk", a.SDK != "" && foreign, builtInOnly + "; a command's own folder goes in source"},
		rule{"before_round", len(a.BeforeRound) > 0 && a.BeforeRound[0] == "", "the program's name is empty"},
		rule{"cwd", a.Dir != "" && !a.runsCommands(), "is for a command or before_round"},
		rule{"runtime", a.Runtime != "" && foreign, builtInOnly},
		rule{"library", a.Library != "" && foreign, builtInOnly},
		rule{"setup", a.Setup != "" && foreign, builtInOnly},
		rule{"handicap", a.Handicap != 0 && foreign, builtInOnly},
		rule{"call", a.Call != "" && !foreign, foreignOnly + "has only the work function"},
		rule{"input", a.Input != nil && !foreign, foreignOnly + "has only the work function"},
		rule{"answer", a.Answer != nil && !foreign, foreignOnly + "asks no question in a run"},
		rule{"answer", a.Answer != nil && a.Protocol != configProtocol, "is for the questions of an MCP tool"},
		rule{"auth", a.Auth == OAuth && !foreign, "oauth " + foreignOnly + "has only auth: bearer"},
		rule{"auth", a.Auth == OAuth && a.Protocol != configProtocol,
			"oauth is MCP's sign-in; get a token, and set token"},
		rule{"client_secret", a.ClientSecret != "" && a.ClientID == "", "needs its client_id"},
		rule{"client_id", a.ClientID != "" && a.Auth != OAuth, "is used only with auth: oauth"},
		rule{"token", a.Token != "" && !foreign, foreignOnly + "makes its own with auth: bearer"},
		rule{"ca", a.CAFile != "" && !foreign, foreignOnly + "makes its own with tls: on"},
		rule{"cert", a.CertFile != "" && !foreign, foreignOnly + "makes its own with tls: mutual"},
	)
}

func (a Arm) checkPipes() error {
	const reason = "has no meaning for a server on standard input and output"
	return firstBroken(
		rule{"url", a.URL != "", reason + "; use command"},
		rule{"image", a.Image != "", reason + "; use command"},
		rule{"path", a.Path != "", reason},
		rule{"tls", a.TLS != TLSOff, reason},
		rule{"key", a.KeyFile != "", reason},
		rule{"http", a.HTTP != HTTP1, reason},
		rule{"rtt", a.RTT != 0, reason},
		rule{"token", a.Token != "", reason},
		rule{"auth", a.Auth != NoAuth, reason},
		rule{"headers", len(a.Headers) > 0, reason},
	)
}

// Authorized reports whether the arm has an Authorization header of its own.
func (a Arm) Authorized() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a.Headers)), func(name string) bool {
		return strings.EqualFold(name, "Authorization")
	})
}

func (a Arm) checkLink() error {
	return firstBroken(
		rule{"cert", a.CertFile != "" && a.KeyFile == "", "needs its key"},
		rule{"key", a.KeyFile != "" && a.CertFile == "", "needs its cert"},
		rule{"tls", a.TLS == TLSOff && hasScheme(a.URL, "https"), "is off, but the url starts with https://"},
		rule{"url", a.TLS != TLSOff && hasScheme(a.URL, "http"),
			"starts with http://, but tls, ca or cert asks for TLS; write https://"},
		rule{"ca", a.TLS == TLSOff && a.CAFile != "", "has no use with tls: off"},
		rule{"cert", a.TLS != TLSMutual && a.CertFile != "", "is shown only with tls: mutual"},
		rule{"tls", a.TLS == TLSMutual && !a.Server().BuiltIn() && a.CertFile == "",
			"mutual needs the client's cert and key"},
		rule{"token", a.Auth != Bearer && a.Token != "", "is sent only with auth: bearer"},
		rule{"auth", a.Auth != NoAuth && a.Authorized(),
			string(a.Auth) + " and the Authorization header say the same twice; keep one"},
		rule{"auth", a.Auth == Bearer && !a.Server().BuiltIn() && a.Token == "",
			`bearer needs the server's token, as in token: "${TOKEN}"`},
	)
}

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// breaksLine reports whether a text could end its header or request line early.
func breaksLine(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

func (a Arm) checkTexts() error {
	const control = "holds a line break or another control character"
	var rules []rule
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		lower := strings.ToLower(name)
		rules = append(rules,
			rule{"headers", !headerName.MatchString(name),
				"a name holds a space, a colon or another character that HTTP forbids"},
			rule{"headers", breaksLine(a.Headers[name]), "the value of " + name + " " + control},
			rule{"headers", seen[lower], name + " is set twice; the case of a header's name does not count"},
			rule{"headers", slices.Contains([]string{"connection", "content-length", "transfer-encoding"}, lower),
				name + " is set by the client, to suit each request"},
		)
		seen[lower] = true
	}
	for name, setting := range a.Env {
		broken := name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(setting, "\x00")
		rules = append(rules, rule{"env", broken, "a name is empty or holds =, or an entry holds a zero byte"})
	}
	const address = "is not an address such as http://127.0.0.1:3001/path"
	rules = append(rules,
		rule{"url", a.URL != "" && !validURL(a.URL), address},
		rule{"callback_url", a.CallbackURL != "" && !validURL(strings.ReplaceAll(a.CallbackURL, portPlaceholder, "1")),
			address},
		rule{"path", a.Path != "" && !validURL("http://host"+a.Path), "is not the path of an address, such as /rpc"},
		rule{"token", breaksLine(a.Token), control},
		rule{"token", strings.HasPrefix(strings.ToLower(a.Token), "bearer "), `leave out the word "Bearer"`},
		rule{"image", strings.ContainsFunc(a.Image, unicode.IsSpace), "holds a space"},
		rule{"command", strings.Contains(strings.Join(a.Command, ""), "\x00"), "holds a zero byte"},
	)
	return cmp.Or(
		firstBroken(rules...),
		a.checkCall(),
		inKey("command", checkMisspelt(strings.Join(a.Command, " "), commandPlaceholders...)),
		inKey("env", checkMisspelt(strings.Join(slices.Sorted(maps.Values(a.Env)), " "), commandPlaceholders...)),
	)
}

func validURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" &&
		validPort(cmp.Or(parsed.Port(), "0")) && !strings.ContainsFunc(address, unicode.IsSpace)
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// fixedCallbackPort reports whether the webhook receiver has a port of the user's choice.
func (a Arm) fixedCallbackPort() bool {
	_, port, _ := net.SplitHostPort(a.CallbackListen)
	return port != "" && port != "0"
}

func (a Arm) checkCallback() error {
	_, port, err := net.SplitHostPort(a.CallbackListen)
	knowsPort := strings.Contains(a.CallbackURL, portPlaceholder) || a.fixedCallbackPort()
	return firstBroken(
		rule{"callback_listen", a.CallbackListen != "" && (err != nil || !validPort(port)),
			"is not HOST:PORT, as in 0.0.0.0:9000; port 0 takes a free one"},
		rule{"callback_url", a.CallbackURL != "" && !knowsPort,
			"cannot lead to a receiver on a free port; put {{port}} in it, or give callback_listen a port"},
	)
}

func (a Arm) resolveOptions(protocol *arms.Protocol) (arms.Options, error) {
	options := arms.Options{}
	maps.Copy(options, a.Options)
	names := keyNames(a.optionKeys(protocol))
	for _, name := range slices.Sorted(maps.Keys(options)) {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, keyError(name, "%s has no such option", protocol.Name)
		}
		if protocol.Options[i].ServerOnly && !a.Server().BuiltIn() {
			return nil, keyError(name, "is a choice inside the built-in server, not in a url, command or image")
		}
		word, err := optionValue(protocol.Options[i]).read(&node{text: options[name]})
		if err != nil {
			return nil, keyError(name, "%v", err)
		}
		options[name] = word
	}
	if protocol.Resolve != nil {
		return a.withSetup(protocol, options)
	}
	for _, option := range protocol.Options {
		if options[option.Key] == "" && len(option.Values) > 0 && (!option.ServerOnly || a.Server().BuiltIn()) {
			options[option.Key] = option.Values[0]
		}
	}
	return options, nil
}
