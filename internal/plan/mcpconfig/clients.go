package mcpconfig

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// client is how one program treats its file.
type client struct {
	// paths matches the end of the file's path. Where none does, writes tells the client by what the file holds.
	paths  *regexp.Regexp
	writes func(*document) bool
	// references finds the variables in a text. A client without it fills in none.
	references *regexp.Regexp
	unset      unsetRule
	// withholds says which variables of its own environment the client keeps from a server. Without it, none.
	withholds func(name, value string) bool
	// sets is what it adds to a server's environment.
	sets map[string]string
	// settings reads what the client turns off outside the entries.
	settings func(*File, *document)
	// homeInArgs says that an argument may start with ~.
	homeInArgs bool
}

// unsetRule is what becomes of a reference to a variable that is not set.
type unsetRule int

const (
	refused unsetRule = iota
	keptAsWritten
	leftEmpty
)

// braces matches ${NAME}, ${KIND:NAME} and either with :-DEFAULT, which may hold a
// reference itself. Other uses of ${ belong to a shell, and are left for it.
const braces = `\$\{(?:(?P<kind>env|input|command|config|workspaceFolder):(?P<name>[^-}:][^}:]*)|` +
	`(?P<name>[A-Za-z_]\w*|/))(?P<default>:-(?:\$\{[^{}]*\}|[^}])*)?\}`

var (
	codex = &client{paths: endsIn(`\.toml`), withholds: allBut("LANG LC_ALL TMPDIR TZ __CF_USER_TEXT_ENCODING"),
		writes: func(d *document) bool { return len(d.Codex) > 0 }}
	claudeDesktop = &client{paths: endsIn(`/claude_desktop_config\.json`), withholds: allBut("")}
	claudeCode    = &client{paths: endsIn(`/\.(mcp|claude)\.json`), references: regexp.MustCompile(braces),
		unset: keptAsWritten, sets: map[string]string{"CLAUDE_PROJECT_DIR": "${workspaceFolder}"},
		settings: claudeSettings, writes: func(d *document) bool { return len(d.Projects) > 0 }}
	gemini = &client{paths: endsIn(`/\.gemini/settings\.json|/gemini-extension\.json`),
		references: regexp.MustCompile(braces + `|\$(?P<name>[A-Za-z_]\w*)`), unset: keptAsWritten,
		withholds: looksSecret, sets: map[string]string{"GEMINI_CLI": "1"}, settings: geminiSettings,
		writes: func(d *document) bool {
			return d.MCP.Allowed != nil || d.MCP.Excluded != nil || d.MCPServers.has(func(w written) bool {
				return w.HTTPURL != "" || w.IncludeTools != nil || w.ExcludeTools != nil
			})
		}}
	opencode = &client{paths: endsIn(`/\.?opencode\.jsonc?`), unset: leftEmpty, settings: opencodeSettings,
		references: regexp.MustCompile(`\{(?P<kind>env|file):(?P<name>[^}]+)\}`),
		writes:     func(d *document) bool { return len(d.MCP.direct) > 0 }}
	windsurf = &client{paths: endsIn(`/mcp_config\.json`), unset: leftEmpty,
		references: regexp.MustCompile(braces + `|\$\{(?P<kind>file):(?P<name>[^}]+)\}`),
		writes: func(d *document) bool {
			return d.MCPServers.has(func(w written) bool { return w.ServerURL != "" })
		}}
	zed = &client{paths: endsIn(`/\.?zed/settings\.json`), writes: func(d *document) bool { return len(d.Zed) > 0 }}
	// Visual Studio has this layout in a .mcp.json, so the layout counts for more than the path.
	vsCode = &client{references: regexp.MustCompile(braces), homeInArgs: true}
	// Cursor's rules also serve for a file that shows no sign of its client.
	cursor = &client{paths: endsIn(`/\.cursor/mcp\.json`), references: regexp.MustCompile(braces)}

	clients = []*client{codex, claudeDesktop, claudeCode, gemini, opencode, windsurf, zed, cursor}
)

func endsIn(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)(` + pattern + `)$`) }

func clientOf(path string, doc *document) *client {
	i := slices.IndexFunc(clients, func(c *client) bool { return c.paths.MatchString(filepath.ToSlash(path)) })
	if len(doc.Servers)+len(doc.MCP.Servers) > 0 && len(doc.MCPServers) == 0 && (i < 0 || clients[i] != opencode) {
		return vsCode
	}
	if i < 0 {
		i = slices.IndexFunc(clients, func(c *client) bool { return c.writes != nil && c.writes(doc) })
	}
	if i < 0 {
		return cursor
	}
	return clients[i]
}

// allBut withholds every variable but these and the few that any program needs.
func allBut(names string) func(name, value string) bool {
	names += " HOME LOGNAME PATH SHELL TERM USER"
	if runtime.GOOS == "windows" {
		names += " APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES " +
			"SYSTEMDRIVE SYSTEMROOT TEMP TMP USERDOMAIN USERNAME USERPROFILE"
	}
	passed := strings.Fields(names)
	return func(name, _ string) bool { return !slices.Contains(passed, strings.ToUpper(name)) }
}

var (
	geminiOwn  = regexp.MustCompile(`(?i)^(GEMINI_CLI|GIT_CONFIG)_`)
	secretName = regexp.MustCompile(`(?i)token|secret|passw(or)?d|key|auth|cred(ential|s)|private|cert|` +
		`^((azure_)?client_id|azure_tenant_id|db_uri|database_url|connection_string|aws_default_region|` +
		`slack_webhook_url|twilio_account_sid|google_cloud_(project|account)|firebase_project_id)$`)
	secretValue = regexp.MustCompile(`-----BEGIN |(https?|ftp|smtp)://[^:\s]+:[^@\s]+@|` +
		`(gh[pousr]_|github_pat_|AIzaSy|AKIA|[sr]k_(live|test)_)\w{16}|xox[abpr]-|eyJ[\w-]*\.[\w-]*\.`)
)

// looksSecret is Gemini CLI's rule.
func looksSecret(name, value string) bool {
	return secretValue.MatchString(value) || secretName.MatchString(name) && !geminiOwn.MatchString(name)
}

var (
	projectFolder = endsIn(`/\.(vscode|cursor|codex|claude|gemini|opencode|zed)`)
	usersFolder   = endsIn(`/User|/\.codeium(/windsurf)?|/(\.config|Roaming)/(opencode|zed|devin)`)
)

// workspaceOf returns the folder of the project that a file belongs to. A user's
// own file serves every project, so its workspace is the current folder.
func workspaceOf(path string) (string, error) {
	dir := filepath.Dir(path)
	if projectFolder.MatchString(filepath.ToSlash(dir)) {
		if dir = filepath.Dir(dir); dir == withHome("~") {
			dir = "."
		}
	}
	if filepath.Base(path) == ".claude.json" || usersFolder.MatchString(filepath.ToSlash(dir)) {
		dir = "."
	}
	return filepath.Abs(dir)
}
