package mcpconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/go-envparse"
)

// Entry is one server as its file has it.
type Entry struct {
	Name     string
	Disabled bool

	file    *File
	written written
	tools   []ToolRule
	// err is why the entry could not be decoded.
	err error
}

// written holds the keys of all clients together.
type written struct {
	Type     string `json:"type"`
	Disabled bool   `json:"disabled"`
	Enabled  *bool  `json:"enabled"`

	Command     command            `json:"command"`
	Args        []scalar           `json:"args"`
	Cwd         string             `json:"cwd"`
	Env         map[string]*scalar `json:"env"`
	Environment map[string]*scalar `json:"environment"`
	EnvFile     string             `json:"envFile"`
	Sandbox     bool               `json:"sandboxEnabled"`

	URL           string             `json:"url"`
	HTTPURL       string             `json:"httpUrl"`
	ServerURL     string             `json:"serverUrl"`
	Headers       map[string]*scalar `json:"headers"`
	HeadersHelper string             `json:"headersHelper"`

	IncludeTools     []string `json:"includeTools"`
	ExcludeTools     []string `json:"excludeTools"`
	WindsurfDisabled []string `json:"disabledTools"`

	// The rest is Codex's. An entry of EnvVars is a name, or an object with one.
	EnvVars        []json.RawMessage  `json:"env_vars"`
	HTTPHeaders    map[string]*scalar `json:"http_headers"`
	EnvHTTPHeaders map[string]string  `json:"env_http_headers"`
	BearerVariable string             `json:"bearer_token_env_var"`
	EnabledTools   []string           `json:"enabled_tools"`
	DisabledTools  []string           `json:"disabled_tools"`
}

func (w written) url() string { return cmp.Or(w.HTTPURL, w.ServerURL, w.URL) }

// isOther tells an object that is no server.
func (w written) isOther() bool { return w.Command.Path == "" && w.url() == "" }

// command is a program's name. In opencode it is a list with the arguments, and in Zed it may be this object.
type command struct {
	Path string             `json:"path"`
	Args []scalar           `json:"args"`
	Env  map[string]*scalar `json:"env"`
}

func (c *command) UnmarshalJSON(data []byte) error {
	type fields command
	switch data[0] {
	case '{':
		return json.Unmarshal(data, (*fields)(c))
	case '[':
		err := json.Unmarshal(data, &c.Args)
		if len(c.Args) > 0 {
			c.Path, c.Args = string(c.Args[0]), c.Args[1:]
		}
		return err
	}
	return json.Unmarshal(data, &c.Path)
}

// scalar is a text, or a number or boolean as it was typed.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[', 'n':
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[string](), Field: "each value in args, env and headers"}
	}
	*s = scalar(data)
	return nil
}

func newEntry(name string, data []byte) Entry {
	e := Entry{Name: name}
	e.err = wrongType(json.Unmarshal(data, &e.written))
	e.Disabled = e.written.Disabled || e.written.Enabled != nil && !*e.written.Enabled
	e.tools = e.written.toolRules()
	return e
}

// Endpoint is an entry with its variables filled in. It has a Command or a URL. Any of it may be secret but the Notes.
type Endpoint struct {
	// Transport is stdio, http or sse.
	Transport string
	Command   []string
	Dir       string
	Env       map[string]string
	// Withheld names the variables of this process that the client would not pass on.
	Withheld []string
	// Sets is what the client adds to the environment by itself.
	Sets    map[string]string
	URL     string
	Headers map[string]string
	Tools   []ToolRule

	// Variables holds the values that were filled in, by name.
	Variables map[string]string
	Notes     []string
}

// Server returns what the client would start or connect to.
func (e Entry) Server() (Endpoint, error) {
	w := e.written
	transport, err := w.transport(e.file.client)
	if err := cmp.Or(e.err, err); err != nil {
		return Endpoint{}, err
	}
	f := &filler{file: e.file}
	f.Transport, f.Tools, f.Variables = transport, e.tools, map[string]string{}
	if transport != "stdio" {
		f.URL, f.Headers = f.fill("url", w.url()), f.headers(w)
		return f.Endpoint, f.err
	}
	f.Env, f.Withheld, f.Sets = f.environment(w), e.file.client.withheld(w), map[string]string{}
	for name, value := range e.file.client.sets {
		f.Sets[name] = f.fill("env", value)
	}
	f.Command, f.Dir = f.command(w), absolute(e.file.workspace, f.fill("cwd", w.Cwd))
	if info, err := os.Stat(f.Dir); err != nil || !info.IsDir() {
		f.fail("cwd", fmt.Errorf("there is no such folder; a relative path starts at %s", e.file.workspace))
	}
	return f.Endpoint, f.err
}

func (w written) transport(c *client) (string, error) {
	kind := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(w.Type))
	local := kind == "stdio" || kind == "local"
	remote := slices.Contains([]string{"http", "streamablehttp", "sse", "remote"}, kind)
	hasCommand, hasURL := strings.TrimSpace(w.Command.Path) != "", w.url() != ""
	switch {
	case kind != "" && !local && !remote:
		return "", errors.New("type: bench speaks only stdio, http and sse")
	case kind == "" && hasCommand && hasURL && c != gemini:
		return "", errors.New("has both a command and a url; type must say which counts")
	case local && !hasCommand:
		return "", errors.New("has no command")
	case remote && !hasURL:
		return "", errors.New("has no url")
	case !hasCommand && !hasURL && c == zed:
		return "", errors.New("is an extension, whose command only Zed knows")
	case !hasCommand && !hasURL:
		return "", errors.New("has neither a command nor a url")
	case w.Sandbox:
		return "", errors.New("sandboxEnabled: bench has no sandbox, and will not start this server outside one")
	case w.HeadersHelper != "":
		return "", errors.New("headersHelper: bench does not run it; put what it prints in headers")
	case kind == "sse" && w.HTTPURL == "":
		return kind, nil
	case hasURL && !local:
		return "http", nil
	}
	return "stdio", nil
}

// environment returns the variables of envFile, with those of env over them.
func (f *filler) environment(w written) map[string]string {
	env := map[string]string{}
	if w.EnvFile != "" {
		fromFile, err := readEnvFile(absolute(f.file.workspace, f.fill("envFile", w.EnvFile)))
		f.fail("envFile", err)
		maps.Copy(env, fromFile)
	}
	f.fillInto(env, "env", w.Env, w.Command.Env, w.Environment)
	return env
}

func (c *client) withheld(w written) (names []string) {
	asked := map[string]bool{}
	for _, passed := range w.EnvVars {
		var variable struct{ Name, Source string }
		if json.Unmarshal(passed, &variable.Name) == nil || json.Unmarshal(passed, &variable) == nil {
			asked[variable.Name] = variable.Source != "remote"
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if c.withholds != nil && c.withholds(name, value) && !asked[name] {
			names = append(names, name)
		}
	}
	return names
}

// errUnreadable leaves out the file's path, which is a value of the entry.
var errUnreadable = errors.New("the file that it names is missing, or cannot be read as UTF-8")

func readEnvFile(path string) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, errUnreadable
	}
	env, err := envparse.Parse(bytes.NewReader(text))
	if syntax, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, fmt.Errorf(`line %d is not NAME=value on one line; put a value with quotes or \ in single quotes`,
			syntax.Line)
	}
	return env, err
}

func (f *filler) command(w written) []string {
	line, args := w.Command.Path, slices.Concat(w.Command.Args, w.Args)
	words := []string{strings.TrimSpace(line)}
	// Cursor also takes a whole command line here. A path with a space in it is no such line.
	if all := strings.Fields(line); len(args) == 0 && !strings.ContainsAny(all[0], `/\${`) &&
		!strings.ContainsAny(line, `"'`) {
		words = all
	}
	words[0] = withHome(words[0])
	for _, argument := range args {
		if f.file.client.homeInArgs {
			argument = scalar(withHome(string(argument)))
		}
		words = append(words, string(argument))
	}
	for i, word := range words {
		words[i] = f.fill("command", word)
	}
	// A client looks for the program on the server's own PATH, if the entry sets one.
	if program := words[0]; !strings.ContainsAny(program, `/\`) {
		for _, dir := range filepath.SplitList(f.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(found) {
				words[0] = found
				break
			}
		}
	}
	return words
}

func (f *filler) headers(w written) map[string]string {
	headers := map[string]string{}
	f.fillInto(headers, "headers", w.Headers, w.HTTPHeaders)
	for header, variable := range w.EnvHTTPHeaders {
		if value := f.variable(variable); value != "" { // Codex leaves out a header without a value
			headers[header] = value
		}
	}
	if w.BearerVariable != "" {
		token := f.variable(w.BearerVariable)
		if headers["Authorization"] = "Bearer " + token; token == "" {
			f.fail("bearer_token_env_var", errors.New(lacking(w.BearerVariable)))
		}
	}
	return headers
}

// fillInto adds values to a map. A null takes its name out.
func (f *filler) fillInto(to map[string]string, key string, all ...map[string]*scalar) {
	for _, values := range all {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if delete(to, name); values[name] != nil {
				to[name] = f.fill(key, string(*values[name]))
			}
		}
	}
}

func absolute(dir, path string) string {
	if path = withHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func withHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
