package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/plan/mcpconfig"
)

// configProtocol is the protocol of every server in an MCP client's file.
const configProtocol = "mcp"

// FromConfig says which entry of an MCP client's file an arm's server is. The
// entry's secrets are never stored, so a run that is resumed reads it again.
type FromConfig struct {
	// File is an absolute path.
	File   string `json:"file"`
	Server string `json:"server"`
	// Replaced names the entry's variables and headers for which the arm has a value of its own.
	Replaced []string `json:"replaced,omitempty"`
	// FiltersTools says that the client gives its model only some of the server's tools.
	FiltersTools bool `json:"filters_tools,omitempty"`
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
		if len(enabled) == 1 {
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
	a.From = FromConfig{File: a.From.File, Server: entry.Name, FiltersTools: server.FiltersTools}
	a.Command, a.URL, a.Dir = server.Command, server.URL, cmp.Or(a.Dir, server.Dir)
	a.Options = merged(arms.Options{"transport": server.Transport}, a.Options)
	for name := range merged(server.Env, server.Headers) {
		for own := range merged(a.Env, a.Headers) {
			if own == name || a.URL != "" && strings.EqualFold(own, name) {
				a.From.Replaced = append(a.From.Replaced, name)
				delete(server.Env, name)
				delete(server.Headers, name)
			}
		}
	}
	slices.Sort(a.From.Replaced)
	a.Env, a.Headers = merged(server.Env, a.Env), merged(server.Headers, a.Headers)
	// With the values among its Variables, the arm's fingerprint covers them.
	a.Variables = merged(a.Env, a.Headers, server.Variables, a.Variables)
	a.Written = merged(server.Written, a.Written)

	// A value from env or headers may stand in the command or the url too.
	secrets := Arm{Env: a.Env, Headers: a.Headers}.Scrubber()
	for _, text := range append([]string{a.URL}, a.Command...) {
		if shown := secrets.Replace(cmp.Or(a.Written[text], text)); shown != text {
			a.Written = merged(a.Written, map[string]string{text: shown})
		}
	}
	return nil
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

// restore makes a stored arm fit to run again.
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
	server, err := entry.Server()
	if err != nil {
		return err
	}
	stored := *a
	a.Command, a.URL, a.Env, a.Headers = nil, "", merged(a.Env), merged(a.Headers)
	for name := range merged(server.Env, server.Headers) {
		if !slices.Contains(a.From.Replaced, name) {
			delete(a.Env, name)
			delete(a.Headers, name)
		}
	}
	if err := cmp.Or(a.checkStored(), a.fillVariables(), a.takeEntry(entry), a.checkTexts()); err != nil {
		return err
	}
	reach := func(a Arm) Arm {
		return Arm{Command: a.Command, URL: a.URL, Env: merged(a.Env), Headers: merged(a.Headers)}
	}
	if !reflect.DeepEqual(reach(stored), reach(a.Redacted())) {
		return errors.New("its entry in " + a.From.File + " has changed since the run began; start a new run")
	}
	return nil
}
