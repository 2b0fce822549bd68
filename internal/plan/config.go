package plan

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/plan/mcpconfig"
)

// configProtocol is the protocol of every server in an MCP client's file.
const configProtocol = "mcp"

// FromConfig says which entry of an MCP client's file an arm's server is. No list of patterns finds every
// secret in an entry, so a run stores only its program's name, and reads the file again when it is resumed.
type FromConfig struct {
	// File is an absolute path.
	File   string `json:"file"`
	Server string `json:"server"`
	// Entry is without the variables and headers for which the arm has a value of its own. A redacted arm has none.
	Entry *mcpconfig.Endpoint `json:"entry,omitempty"`
}

// Shows reports whether the arm's client, if it has one, gives its model a tool.
func (c FromConfig) Shows(tool string) bool { return c.Entry == nil || c.Entry.Shows(tool) }

// Notes returns what the client would warn of in the entry.
func (c FromConfig) Notes() []string { return cmp.Or(c.Entry, &mcpconfig.Endpoint{}).Notes }

// Withheld names the variables of this process that the arm's command does not inherit.
func (a Arm) Withheld() []string { return cmp.Or(a.From.Entry, &mcpconfig.Endpoint{}).Withheld }

// Environment returns what is added to the environment of the arm's command.
func (a Arm) Environment() map[string]string {
	return merged(cmp.Or(a.From.Entry, &mcpconfig.Endpoint{}).Sets, a.Env)
}

var (
	plainFlag    = regexp.MustCompile(`^-?(-[a-z]{1,12})+$`)
	plainProgram = regexp.MustCompile(`^[\w.+-]+$`)
)

// texts returns what may be secret in the entry, besides the values of its env and headers.
func (c FromConfig) texts() []string {
	e := c.Entry
	if e == nil {
		return nil
	}
	var texts []string
	for name := range merged(e.Env, e.Headers) {
		if !plainPiece.MatchString(name) {
			texts = append(texts, name)
		}
	}
	if address, err := url.Parse(e.URL); err == nil {
		texts = slices.Concat(texts, []string{address.Hostname(), address.Path}, strings.Split(address.Path, "/"))
	}
	if len(e.Command) > 0 {
		before, after, _ := strings.Cut(e.Command[0], programOf(e.Command))
		texts = slices.Concat(texts, []string{e.Dir, strings.TrimRight(before, `/\`), after}, e.Command[1:])
	}
	return slices.DeleteFunc(texts, plainFlag.MatchString)
}

// programOf allows for a whole command line in place of the program.
func programOf(command []string) string {
	path := command[0]
	if !exists(path) {
		path, _, _ = strings.Cut(path, " ")
	}
	if name := filepath.Base(path); plainProgram.MatchString(name) && !strings.ContainsAny(path, "=@") ||
		exists(path) {
		return name
	}
	return Marker
}

// withoutEntry takes out of an arm what takeEntry has put in, but for its program's name or its url's scheme.
func (a Arm) withoutEntry() Arm {
	e := a.From.Entry
	if e == nil {
		return a
	}
	if scheme, _, _ := strings.Cut(a.URL, ":"); a.URL != "" {
		a.URL = scheme + "://" + Marker
	} else {
		a.Command = []string{programOf(a.Command)}
	}
	if a.Dir == e.Dir {
		a.Dir = ""
	}
	a.From.Entry, a.Env, a.Headers = nil, without(a.Env, e.Env), without(a.Headers, e.Headers)
	return a
}

// readConfig gives an arm with the key config its server. The arm's own variables must have been filled in.
func (a *Arm) readConfig() error {
	const taken = "the entry of config is the arm's server; leave one of the two out"
	from := a.From
	if from.File == "" {
		return firstBroken(rule{"server", from.Server != "", "needs config, the MCP client's file that lists it"})
	}
	if err := firstBroken(
		rule{"config", a.Protocol != configProtocol, "is an MCP client's file, so the protocol must be mcp"},
		rule{"url", a.URL != "", taken}, rule{"command", a.Command != nil, taken}, rule{"image", a.Image != "", taken},
	); err != nil {
		return err
	}
	file, err := readConfigFile(from.File)
	if err != nil {
		return inKey("config", err)
	}
	entry, err := findEntry(file, from.Server)
	if err != nil {
		return inKey("server", err)
	}
	if err := a.takeEntry(entry); err != nil {
		return keyError("server", "%s: %v", entry.Name, err)
	}
	return nil
}

// readConfigFile tells a plan that was given in place of a client's file which command it wants.
func readConfigFile(path string) (*mcpconfig.File, error) {
	file, err := mcpconfig.Read(path)
	if err == nil {
		return file, nil
	}
	if data, readErr := readFile(path); readErr == nil {
		root, _ := readDocument(path, data) // what is not YAML is no plan
		if root != nil && cmp.Or(root.find("arms"), root.find("scenarios")) != nil {
			return nil, fmt.Errorf("%s is a plan, and not an MCP client's file; use bench run %[1]s", path)
		}
	}
	return nil, err
}

// explainConfig does the same for a client's file that was given as a plan, and refused with err.
func explainConfig(path string, err error) error {
	if _, configErr := mcpconfig.Read(path); configErr != nil {
		return err
	}
	return Invalid(fmt.Errorf("%s is an MCP client's file, and not a plan; use bench survey %[1]s, "+
		"or take one server with --arm mcp,config=%[1]s,server=NAME", path))
}

// findEntry returns the entry with a name, even a disabled one. Without a name it takes the only one that is enabled.
func findEntry(file *mcpconfig.File, name string) (mcpconfig.Entry, error) {
	names := file.Names()
	if name == "" {
		enabled := slices.DeleteFunc(slices.Clone(file.Entries), func(e mcpconfig.Entry) bool { return e.Disabled })
		if len(enabled) == 1 && file.Unsure == nil {
			return enabled[0], nil
		}
		return mcpconfig.Entry{}, fmt.Errorf("must name one of %s", strings.Join(names, ", "))
	}
	if i := slices.Index(names, name); i >= 0 {
		return file.Entries[i], nil
	}
	for _, other := range names {
		if lower := strings.ToLower(other); nearest(name, []string{lower}) != "" ||
			strings.Contains(lower, strings.ToLower(name)) {
			return mcpconfig.Entry{}, fmt.Errorf("%q is not a server of the file; did you mean %q?", name, other)
		}
	}
	return mcpconfig.Entry{}, fmt.Errorf("%q is not a server of the file; choose from %s", name,
		strings.Join(names, ", "))
}

// takeEntry fills in an arm from an entry. What the arm has already, such as a header or a cwd, stays.
func (a *Arm) takeEntry(entry mcpconfig.Entry) error {
	server, err := entry.Server()
	if err != nil {
		return err
	}
	server.Env = without(server.Env, a.Env)
	for own := range a.Headers {
		maps.DeleteFunc(server.Headers, func(name, _ string) bool { return strings.EqualFold(own, name) })
	}
	a.From.Server, a.From.Entry = entry.Name, &server
	a.Command, a.URL, a.Dir = server.Command, server.URL, cmp.Or(a.Dir, server.Dir)
	a.Options = merged(arms.Options{"transport": server.Transport}, a.Options)
	a.Env, a.Headers = merged(server.Env, a.Env), merged(server.Headers, a.Headers)
	a.Variables = merged(server.Variables, a.Variables)
	return nil
}

// without returns a new map that lacks the names in another, or nil.
func without(all, names map[string]string) map[string]string {
	rest := maps.Clone(all)
	for name := range names {
		delete(rest, name)
	}
	return merged(rest)
}

// merged returns a new map in which later maps win, or nil if all are empty.
func merged[M ~map[string]string](all ...M) M {
	result := M{}
	for _, one := range all {
		maps.Copy(result, one)
	}
	if len(result) == 0 {
		return nil
	}
	return result
}

// restore makes a stored arm fit to run again. Its fingerprint tells whether an entry is still the same.
func (a *Arm) restore() error {
	if a.From.File == "" {
		return cmp.Or(a.checkStored(), a.fillVariables(), a.checkTexts())
	}
	if a.Server().BuiltIn() { // an entry that a survey could not read, and so skips
		return nil
	}
	file, err := mcpconfig.Read(a.From.File)
	if err != nil {
		return err
	}
	entry, err := findEntry(file, a.From.Server)
	if err != nil {
		return err
	}
	a.Command, a.URL = nil, ""
	return cmp.Or(a.checkStored(), a.fillVariables(), a.takeEntry(entry), a.checkTexts())
}
