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
	// err is why the entry could not be decoded.
	err error
}

// written holds the keys of all clients together.
type written struct {
	Type     string `json:"type"`
	Disabled bool   `json:"disabled"`
	Enabled  *bool  `json:"enabled"`

	Command string             `json:"command"`
	Args    []scalar           `json:"args"`
	Cwd     string             `json:"cwd"`
	Env     map[string]*scalar `json:"env"`
	EnvFile string             `json:"envFile"`
	Sandbox bool               `json:"sandboxEnabled"`

	URL           string             `json:"url"`
	Headers       map[string]*scalar `json:"headers"`
	HeadersHelper string             `json:"headersHelper"`

	// The rest is Codex's. An entry of EnvVars is a name, or an object for another machine's variable.
	EnvVars        []json.RawMessage  `json:"env_vars"`
	HTTPHeaders    map[string]*scalar `json:"http_headers"`
	EnvHTTPHeaders map[string]string  `json:"env_http_headers"`
	BearerVariable string             `json:"bearer_token_env_var"`
	EnabledTools   []string           `json:"enabled_tools"`
	DisabledTools  []string           `json:"disabled_tools"`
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
	return e
}

// Server is an entry with its variables filled in. It has a Command or a URL.
type Server struct {
	// Transport is stdio, http or sse.
	Transport string
	Command   []string
	Dir       string
	Env       map[string]string
	URL       string
	Headers   map[string]string
	// FiltersTools says that the client gives its model only some of the server's tools.
	FiltersTools bool

	// Variables holds the environment variables that the entry takes. Written maps each
	// text that holds one to the same text with ${NAME} in place of the value.
	Variables, Written map[string]string
}

// Server returns what a client would start or connect to.
func (e Entry) Server() (Server, error) {
	w := e.written
	transport, err := w.transport()
	if err := cmp.Or(e.err, err); err != nil {
		return Server{}, err
	}
	f := &filler{file: e.file, variables: map[string]string{}, written: map[string]string{}}
	s := Server{
		Transport: transport, FiltersTools: w.EnabledTools != nil || len(w.DisabledTools) > 0,
		Variables: f.variables, Written: f.written,
	}
	if transport == "stdio" {
		s.Env = f.environment(w)
		s.Command, s.Dir = f.command(w, s.Env), f.path("cwd", w.Cwd)
		if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
			f.fail("cwd", fmt.Errorf("there is no such folder; a relative path starts at %s", e.file.workspace))
		}
	} else {
		s.URL, s.Headers = f.fill("url", w.URL), f.headers(w)
	}
	return s, f.err
}

func (w written) transport() (string, error) {
	kind := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(w.Type))
	local, remote := kind == "stdio" || kind == "local", kind == "http" || kind == "streamablehttp" || kind == "sse"
	hasCommand := strings.TrimSpace(w.Command) != ""
	switch {
	case kind != "" && !local && !remote:
		return "", fmt.Errorf("type: bench speaks stdio, http and sse, and not %.20q", w.Type)
	case kind == "" && hasCommand && w.URL != "":
		return "", errors.New("has both a command and a url; type must say which counts")
	case local && !hasCommand:
		return "", errors.New("has no command")
	case remote && w.URL == "":
		return "", errors.New("has no url")
	case !hasCommand && w.URL == "":
		return "", errors.New("has neither a command nor a url")
	case w.Sandbox:
		return "", errors.New("sandboxEnabled: bench has no sandbox, and will not start this server outside one")
	case w.HeadersHelper != "":
		return "", errors.New("headersHelper: bench does not run it; put what it prints in headers")
	case kind == "sse":
		return kind, nil
	case remote || !hasCommand:
		return "http", nil
	}
	return "stdio", nil
}

// environment returns the variables of envFile, with those of env over them.
func (f *filler) environment(w written) map[string]string {
	env := map[string]string{}
	if w.EnvFile != "" {
		fromFile, err := readEnvFile(f.path("envFile", w.EnvFile))
		f.fail("envFile", err)
		maps.Copy(env, fromFile)
	}
	f.fillInto(env, "env", w.Env)
	for _, passed := range w.EnvVars {
		// A server inherits these anyway. They are noted since it may print them.
		if name := ""; json.Unmarshal(passed, &name) == nil && os.Getenv(name) != "" {
			f.variables[name] = os.Getenv(name)
		}
	}
	f.serverEnv = env
	return env
}

func readEnvFile(path string) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	env, err := envparse.Parse(bytes.NewReader(text))
	if syntax, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, fmt.Errorf(`%s:%d: is not NAME=value on one line; put a value with quotes or \ in single quotes`,
			path, syntax.Line)
	}
	return env, err
}

func (f *filler) command(w written, env map[string]string) []string {
	words := []string{strings.TrimSpace(w.Command)}
	// Cursor also takes a whole command line here. A path with a space in it is no such line.
	if all := strings.Fields(w.Command); len(w.Args) == 0 && !strings.ContainsAny(all[0], `/\$`) &&
		!strings.ContainsAny(w.Command, `"'`) {
		words = all
	}
	words[0] = withHome(words[0])
	for _, argument := range w.Args {
		if f.file.vsCode {
			argument = scalar(withHome(string(argument)))
		}
		words = append(words, string(argument))
	}
	for i, word := range words {
		words[i] = f.fill("command", word)
	}
	// A client looks for the program on the server's own PATH, if the entry sets one.
	if program := words[0]; !strings.ContainsAny(program, `/\`) {
		for _, dir := range filepath.SplitList(env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(found) {
				words[0], f.written[found] = found, cmp.Or(f.written[program], program)
				break
			}
		}
	}
	return words
}

func (f *filler) headers(w written) map[string]string {
	headers := map[string]string{}
	f.fillInto(headers, "headers", w.Headers)
	f.fillInto(headers, "http_headers", w.HTTPHeaders)
	set := func(key, header, prefix, variable string) {
		// People put the credential itself here by mistake.
		if !variableName.MatchString(variable) || os.Getenv(variable) == "" && variable != strings.ToUpper(variable) {
			f.fail(key, errors.New("must be the name of an environment variable that is set"))
		}
		value, err := f.variable(variable)
		f.fail(key, err)
		headers[header], f.written[prefix+value] = prefix+value, prefix+"${"+variable+"}"
	}
	for _, header := range slices.Sorted(maps.Keys(w.EnvHTTPHeaders)) {
		set("env_http_headers", header, "", w.EnvHTTPHeaders[header])
	}
	if w.BearerVariable != "" {
		set("bearer_token_env_var", "Authorization", "Bearer ", w.BearerVariable)
	}
	return headers
}

// fillInto adds values to a map. A null takes its name out.
func (f *filler) fillInto(to map[string]string, key string, values map[string]*scalar) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if delete(to, name); values[name] != nil {
			to[name] = f.fill(key, string(*values[name]))
		}
	}
}

// path fills in a path and makes it absolute.
func (f *filler) path(key, text string) string {
	path := f.fill(key, withHome(text))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.file.workspace, path)
}

func withHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
