// Package mcpconfig reads the files in which MCP clients list their servers, and treats each
// as its client does. What differs between the clients is in the table in clients.go.
//
// Read gives a File with one Entry for each server. It fails only if the file as a
// whole cannot be read. Entry.Server then fills in one entry's variables, so a
// mistake in one entry leaves the others usable. Keys that only a client needs are
// ignored, since every client has its own.
//
// These files hold credentials, so no error repeats a value from one.
package mcpconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize    = 16 << 20
	maxEntries = 200
	// maxBrackets bounds how deep the parsers can be made to recurse.
	maxBrackets = 200_000
	// The TOML parser takes time by the square of a table's keys, and of a key's length.
	maxTOMLSize, maxTOMLKeys = 1 << 20, 10_000
)

// ErrNoServers is why Read refuses a file of another kind.
var ErrNoServers = errors.New("lists no MCP servers under mcpServers, servers, mcp, mcp_servers or context_servers")

// File is an MCP client's file.
type File struct {
	// Entries are in the order of a JSON file, and by name in a TOML file.
	Entries []Entry
	// Unsure is set if a file in which the client turns servers off could not be read.
	Unsure error

	client *client
	// path is absolute, and workspace is the project's folder, where relative paths start.
	path, workspace string
	inputs          []input
	// dotEnv has the variables that the client reads from a file of its own.
	dotEnv map[string]string
}

// document is what any of the clients may have at the top of its file.
type document struct {
	MCPServers table   `json:"mcpServers"`
	Servers    table   `json:"servers"`
	Codex      table   `json:"mcp_servers"`
	Zed        table   `json:"context_servers"`
	MCP        section `json:"mcp"`
	Inputs     []input `json:"inputs"`
	// Tools has another shape in each client.
	Tools json.RawMessage `json:"tools"`
	// Projects is in ~/.claude.json, by folder.
	Projects map[string]claudeChoices `json:"projects"`
}

// section is what stands under mcp: VS Code's servers, Gemini CLI's lists of names, or directly opencode's servers.
type section struct {
	Servers  table    `json:"servers"`
	Inputs   []input  `json:"inputs"`
	Allowed  []string `json:"allowed"`
	Excluded []string `json:"excluded"`
	direct   table
}

func (s *section) UnmarshalJSON(data []byte) error {
	type fields section
	err := cmp.Or(json.Unmarshal(data, (*fields)(s)), s.direct.UnmarshalJSON(data))
	s.direct = slices.DeleteFunc(s.direct, func(e Entry) bool {
		return e.written.isOther() && e.written.Type == "" && e.written.Enabled == nil
	})
	return err
}

// table is a JSON object of entries, in their order.
type table []Entry

func (t *table) UnmarshalJSON(data []byte) error {
	value, err := hujson.Parse(data)
	if err != nil || value.Value.Kind() == 'n' {
		return err
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return errors.New("the servers must be an object with one entry for each name")
	}
	if len(object.Members) > maxEntries {
		return fmt.Errorf("has more than the limit of %d servers", maxEntries)
	}
	for _, member := range object.Members {
		name, _ := member.Name.Value.(hujson.Literal) // a parsed name is always a string
		*t = append(*t, newEntry(name.String(), member.Value.Pack()))
	}
	return nil
}

func (t table) has(is func(written) bool) bool {
	return slices.ContainsFunc(t, func(e Entry) bool { return is(e.written) })
}

// Read reads a client's file.
func Read(path string) (*File, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := Parse(path, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// readText reads UTF-8, or UTF-16 after its byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, fmt.Errorf("%s is larger than the limit of 16 MiB", path)
	case bytes.ContainsAny(data, "\x00\uFFFD"):
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return data, nil
}

var tomlServers = regexp.MustCompile(`(?m)^[ \t]*(\[[ \t]*"?mcp_servers\b|mcp_servers[ \t]*[.=])`)

// Parse reads the text of a client's file. The path tells which client it is, and where its workspace is.
func Parse(path string, text []byte) (*File, error) {
	toJSON := standardJSON
	if strings.EqualFold(filepath.Ext(path), ".toml") || tomlServers.Match(text) {
		toJSON = tomlAsJSON
	}
	data, err := toJSON(text)
	if err != nil {
		return nil, err
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, wrongType(err)
	}
	f := &File{inputs: slices.Concat(doc.Inputs, doc.MCP.Inputs)}
	if f.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if f.workspace, err = workspaceOf(f.path); err != nil {
		return nil, err
	}
	f.client = clientOf(f.path, &doc)
	entries := slices.Concat(doc.MCPServers, doc.Servers, doc.MCP.Servers, doc.MCP.direct, doc.Codex, doc.Zed,
		doc.Projects[filepath.ToSlash(gitRoot(f.workspace))].MCPServers,
		doc.Projects[filepath.ToSlash(f.workspace)].MCPServers)
	if len(entries) == 0 {
		entries = bareEntries(data)
	}
	for _, entry := range entries {
		entry.file = f
		// As in the clients, a later entry takes the place of an earlier one with its name.
		if i := slices.Index(f.Names(), entry.Name); i >= 0 {
			f.Entries[i] = entry
		} else {
			f.Entries = append(f.Entries, entry)
		}
	}
	if f.client.settings != nil {
		f.client.settings(f, &doc)
	}
	switch {
	case len(f.Entries) > 0:
		return f, nil
	case len(doc.Projects) > 0:
		return nil, fmt.Errorf("%w; run bench in a project's folder to get that project's", ErrNoServers)
	}
	return nil, ErrNoServers
}

// bareEntries reads the file of a Claude Code plugin, which has its servers at the top.
func bareEntries(data []byte) table {
	var entries table
	if json.Unmarshal(data, &entries) != nil || entries.has(written.isOther) {
		return nil
	}
	return entries
}

// Names returns the names of the entries.
func (f *File) Names() []string {
	names := make([]string, len(f.Entries))
	for i, entry := range f.Entries {
		names[i] = entry.Name
	}
	return names
}

// standardJSON takes out comments and trailing commas.
func standardJSON(text []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, ErrNoServers
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, errors.New("has more than the limit of 200,000 objects and lists")
	}
	// A comment on the last line needs its line break.
	data, err := hujson.Standardize(slices.Concat(text, []byte("\n")))
	if err == nil {
		return data, nil
	}
	cause := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, quotesValue := strings.Cut(cause, "invalid literal"); quotesValue {
		cause = place + `a text needs straight double quotes, and each \ in it is written \\`
	}
	return nil, errors.New("is not valid JSON: " + cause)
}

// tomlAsJSON keeps only the servers, so that the rest of Codex's settings cannot be in the way.
func tomlAsJSON(text []byte) ([]byte, error) {
	if len(text) > maxTOMLSize {
		return nil, errors.New("is larger than the limit of 1 MiB for TOML")
	}
	if bytes.Count(text, []byte("="))+bytes.Count(text, []byte("["))+bytes.Count(text, []byte(".")) > maxTOMLKeys {
		return nil, errors.New("has more than the limit of 10,000 keys for TOML, where each =, [ and dot counts")
	}
	var doc struct {
		Servers map[string]any `toml:"mcp_servers" json:"mcp_servers"`
	}
	err := toml.Unmarshal(text, &doc)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		return nil, fmt.Errorf("is not valid TOML: line %d, column %d: look for a stray or invisible character, "+
			`a missing quote, a single \ between double quotes, or a name that is there twice`, line, column)
	} else if err != nil {
		return nil, errors.New("is not valid TOML: look for a name that is there twice")
	}
	return json.Marshal(doc)
}

// wrongType says in the file's terms what the JSON decoder refused.
func wrongType(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted := map[string]string{"slice": "a list", "string": "a text", "bool": "true or false"}
	key, _, _ := strings.Cut(cmp.Or(wrong.Field, "it"), ".") // the rest may be a name from the file
	return fmt.Errorf("%s must be %s", key, cmp.Or(wanted[wrong.Type.Kind().String()], "an object"))
}
