package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ToolRule shows or hides the tools that match Pattern, in which * is any text, once Prefix is put before their names.
type ToolRule struct {
	Prefix, Pattern string
	Shown           bool
}

// Shows reports whether the client gives its model a tool. The last rule that matches decides.
func (s *Endpoint) Shows(tool string) bool {
	for _, rule := range slices.Backward(s.Tools) {
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(rule.Pattern), `\*`, ".*") + "$"
		if matches, _ := regexp.MatchString(pattern, rule.Prefix+tool); matches {
			return rule.Shown
		}
	}
	return true
}

func (w written) toolRules() (rules []ToolRule) {
	if w.EnabledTools != nil || w.IncludeTools != nil {
		rules = append(rules, ToolRule{Pattern: "*"})
	}
	for _, tool := range slices.Concat(w.EnabledTools, w.IncludeTools) {
		tool, _, _ = strings.Cut(tool, "(") // Gemini CLI allows arguments after the name
		rules = append(rules, ToolRule{Pattern: tool, Shown: true})
	}
	for _, tool := range slices.Concat(w.DisabledTools, w.ExcludeTools, w.WindsurfDisabled) {
		rules = append(rules, ToolRule{Pattern: tool})
	}
	return rules
}

// readSettings reads another file of the client's, if there is one.
func (f *File) readSettings(into any, path ...string) {
	name := filepath.Join(path...)
	data, err := readText(name)
	if err == nil {
		data, err = standardJSON(data)
	}
	if err == nil {
		err = wrongType(json.Unmarshal(data, into))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrNoServers) {
		f.Unsure = fmt.Errorf("cannot tell which servers the client turns off: %s: %w", name, err)
	}
}

func (f *File) disable(off func(name string) bool) {
	for i, entry := range f.Entries {
		f.Entries[i].Disabled = entry.Disabled || off(entry.Name)
	}
}

// claudeChoices is what Claude Code keeps in its settings, and for each project in ~/.claude.json.
type claudeChoices struct {
	MCPServers table    `json:"mcpServers"`
	Rejected   []string `json:"disabledMcpjsonServers"`
	Disabled   []string `json:"disabledMcpServers"`
	Denied     []struct {
		Name string `json:"serverName"`
	} `json:"deniedMcpServers"`
	Permissions struct {
		Deny []string `json:"deny"`
	} `json:"permissions"`
}

var notInToolName = regexp.MustCompile(`[^\w-]`)

func claudeSettings(f *File, doc *document) {
	own, root := os.Getenv("CLAUDE_CONFIG_DIR"), gitRoot(f.workspace)
	isProjects := filepath.Base(f.path) != ".claude.json"
	if isProjects {
		doc = &document{}
		f.readSettings(doc, cmp.Or(own, withHome("~")), ".claude.json")
	}
	all := []claudeChoices{doc.Projects[filepath.ToSlash(root)], doc.Projects[filepath.ToSlash(f.workspace)]}
	for _, dir := range []string{
		cmp.Or(own, withHome("~/.claude")), filepath.Join(root, ".claude"), filepath.Join(f.workspace, ".claude"),
	} {
		var shared, local claudeChoices
		f.readSettings(&shared, dir, "settings.json")
		f.readSettings(&local, dir, "settings.local.json")
		all = append(all, shared, local)
	}
	for _, choices := range all {
		for _, denied := range choices.Denied {
			choices.Disabled = append(choices.Disabled, denied.Name)
		}
		f.disable(func(name string) bool {
			return slices.Contains(choices.Disabled, name) || isProjects && slices.Contains(choices.Rejected, name)
		})
		for _, pattern := range choices.Permissions.Deny {
			if strings.Count(pattern, "__") == 1 && !strings.HasSuffix(pattern, "*") { // a whole server
				pattern += "__*"
			}
			f.addToolRule("mcp__%s__", pattern, false)
		}
	}
}

// addToolRule is for a client that puts the server's name before a tool's, in this format.
func (f *File) addToolRule(format, pattern string, shown bool) {
	for i, entry := range f.Entries {
		prefix := fmt.Sprintf(format, notInToolName.ReplaceAllString(entry.Name, "_"))
		if start, _, _ := strings.Cut(pattern, "*"); strings.HasPrefix(start, prefix) ||
			strings.HasPrefix(prefix, start) {
			f.Entries[i].tools = append(f.Entries[i].tools, ToolRule{prefix, pattern, shown})
		}
	}
}

// gitRoot returns the top of the repository that holds a folder, or else the folder.
func gitRoot(dir string) string {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	return dir
}

func geminiSettings(f *File, doc *document) {
	var user, project document
	var switches map[string]struct {
		Enabled bool `json:"enabled"`
	}
	f.readSettings(&user, withHome("~/.gemini/settings.json"))
	f.readSettings(&project, f.workspace, ".gemini", "settings.json")
	f.readSettings(&switches, withHome("~/.gemini/mcp-server-enablement.json"))
	f.disable(func(name string) bool {
		same := func(other string) bool { return strings.EqualFold(other, name) }
		state, switched := switches[strings.ToLower(name)]
		return switched && !state.Enabled || slices.ContainsFunc([]*document{doc, &user, &project},
			func(d *document) bool {
				return slices.ContainsFunc(d.MCP.Excluded, same) ||
					len(d.MCP.Allowed) > 0 && !slices.ContainsFunc(d.MCP.Allowed, same)
			})
	})
	for _, path := range []string{".gemini/.env", ".env", "~/.gemini/.env", "~/.env"} {
		if f.dotEnv == nil {
			f.dotEnv, _ = readEnvFile(absolute(f.workspace, path)) // without it, its variables are named as unset
		}
	}
}

// opencodeSettings lets the longest pattern decide.
func opencodeSettings(f *File, doc *document) {
	var tools map[string]bool
	_ = json.Unmarshal(doc.Tools, &tools) // another shape hides nothing
	for _, pattern := range slices.SortedFunc(maps.Keys(tools), func(a, b string) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(a, b))
	}) {
		f.addToolRule("%s_", pattern, tools[pattern])
	}
}
