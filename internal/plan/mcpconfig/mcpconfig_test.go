package mcpconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// project makes a folder with files and a subfolder app, and returns it. HERE in a file stands for the folder.
func project(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	files["app/keep"] = ""
	for name, text := range files {
		path := filepath.Join(root, name)
		text = strings.ReplaceAll(text, "HERE", filepath.ToSlash(root))
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("USERPROFILE", filepath.Join(root, "home"))
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("WC_TOKEN", "hunter2-token")
	t.Setenv("WC_EMPTY", "")
	t.Setenv("INPUT_API_KEY", "typed-key")
	return root
}

type pairs = map[string]string

func TestEachClientsFile(t *testing.T) {
	for _, c := range []struct {
		client, path, text string
		// In want, Dir is relative to the project.
		want Endpoint
	}{
		{"Claude Desktop fills in nothing", "claude_desktop_config.json",
			`{"globalShortcut": "", "mcpServers": {"s": {"command": "npx", "args": ["-y", "@a/b", "${WC_TOKEN}"]}}}`,
			Endpoint{Transport: "stdio", Command: []string{"npx", "-y", "@a/b", "${WC_TOKEN}"}}},
		{"Claude Code has defaults", ".mcp.json",
			`{"mcpServers": {"s": {"command": "${WC_NO:-node}", "args": ["${WC_EMPTY:-}", "${WC_NO:-${WC_TOKEN}}",
			"$HOME", "${1%x}", "${H}"], "env": {"H": "own", "T": "${WC_TOKEN:-no}"}}}}`,
			Endpoint{Transport: "stdio", Command: []string{"node", "", "hunter2-token", "$HOME", "${1%x}", "${H}"},
				Env: pairs{"H": "own", "T": "hunter2-token"}}},
		{"Claude Code's project wins over its user", ".claude.json",
			`{"mcpServers": {"s": {"command": "user"}}, "projects": {"/other": {"mcpServers": {"o": {"command": "o"}}},
			"HERE": {"mcpServers": {"s": {"type": "sse", "url": "http://h/sse"}}}}}`,
			Endpoint{Transport: "sse", URL: "http://h/sse"}},
		{"a plugin of Claude Code", ".mcp.json", `{"s": {"command": "x", "cwd": "${CLAUDE_PLUGIN_ROOT}/app"}}`,
			Endpoint{Transport: "stdio", Command: []string{"x"}, Dir: "app"}},
		{"Cursor has a url without a type", ".cursor/mcp.json",
			`{"mcpServers": {"s": {"url": "http://h/mcp", "headers": {"Authorization": "Bearer ${env:WC_TOKEN}"}}}}`,
			Endpoint{Transport: "http", URL: "http://h/mcp", Headers: pairs{"Authorization": "Bearer hunter2-token"}}},
		{"Cursor has a whole command line", ".cursor/mcp.json", `{"mcpServers": {"s": {"command": "npx -y b"}}}`,
			Endpoint{Transport: "stdio", Command: []string{"npx", "-y", "b"}}},
		{"VS Code", ".vscode/mcp.json", "\uFEFF// servers\r\n" + `{
			"inputs": [{"id": "api-key", "password": true}, {"id": "level", "default": "low"},],
			"servers": {"s": {"type": "stdio", "command": "my tools${/}x", "args": ["${input:level}", 1.0,], /* x */
			"cwd": "${workspaceFolder}/app", "envFile": ".env",
			"env": {"K": "${input:api-key}", "N": 3, "B": true, "GONE": null}}}} // end`,
			Endpoint{Transport: "stdio", Command: []string{filepath.FromSlash("my tools/x"), "low", "1.0"}, Dir: "app",
				Env: pairs{"K": "typed-key", "N": "3", "B": "true", "PASS": "pa$SWORD", "QUOTED": "a # b"}}},
		{"VS Code's settings", ".vscode/settings.json", `{"a.b": 1, "mcp": {"servers": {"s": {"command": "x"}}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x"}}},
		{"Codex with a command", ".codex/config.toml",
			"model = 'm'\n[mcp_servers.s]\ncommand = 'x'\nargs = ['${A}']\ncwd = 'app'\ndisabled_tools = ['t']\n" +
				"[mcp_servers.s.env]\nK = 'v'\n",
			Endpoint{Transport: "stdio", Command: []string{"x", "${A}"}, Dir: "app", Env: pairs{"K": "v"},
				Tools: []ToolRule{{Pattern: "t"}}}},
		{"Codex with a url", "config.toml",
			"[mcp_servers.s]\nurl = 'http://h'\nbearer_token_env_var = 'WC_TOKEN'\nhttp_headers = {A = 'b'}\n" +
				"env_http_headers = {K = 'INPUT_API_KEY', U = 'WC_NO'}\n",
			Endpoint{Transport: "http", URL: "http://h",
				Headers: pairs{"Authorization": "Bearer hunter2-token", "A": "b", "K": "typed-key"}}},
		{"Claude Code goes on without a variable", ".mcp.json",
			`{"mcpServers": {"s": {"command": "x", "args": ["${WC_NO}"]}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x", "${WC_NO}"}, Notes: []string{
				"command: the environment variable WC_NO is not set; the client goes on all the same"}}},
		{"Gemini CLI with a command", ".gemini/settings.json",
			`{"tools": {"core": []}, "mcpServers": {"s": {"command": "x", "args": ["$WC_TOKEN/a", "$QUOTED"],
			"cwd": "app"}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x", "hunter2-token/a", "a # b"}, Dir: "app"}},
		{"Gemini CLI under another name", "copy.json",
			`{"mcpServers": {"s": {"httpUrl": "http://h", "url": "http://old", "headers": {"A": "$WC_TOKEN"}}}}`,
			Endpoint{Transport: "http", URL: "http://h", Headers: pairs{"A": "hunter2-token"}}},
		{"opencode with a command", ".opencode/opencode.jsonc",
			`{"mcp": {"s": {"type": "local", "command": ["x", "{env:WC_TOKEN}", "${WC_TOKEN}"],
			"environment": {"K": "{file:../key}"}}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x", "hunter2-token", "${WC_TOKEN}"},
				Env: pairs{"K": "filed"}}},
		{"opencode with a url", "copy.json", `{"mcp": {"s": {"type": "remote", "url": "http://h/{env:wc_no}"}}}`,
			Endpoint{Transport: "http", URL: "http://h/", Notes: []string{
				"url: it names an environment variable that is not set; the client goes on all the same"}}},
		{"Windsurf", "home/.codeium/windsurf/mcp_config.json",
			`{"mcpServers": {"s": {"serverUrl": "http://h/${env:WC_TOKEN}", "headers": {"K": "${file:HERE/key}"}}}}`,
			Endpoint{Transport: "http", URL: "http://h/hunter2-token", Headers: pairs{"K": "filed"}}},
		{"Zed", ".zed/settings.json", `{"context_servers": {"s": {"command": "x", "args": ["${WC_TOKEN}"]}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x", "${WC_TOKEN}"}}},
		{"Zed's older form", "home/.config/zed/settings.json",
			`{"context_servers": {"s": {"command": {"path": "x", "args": ["a"], "env": {"K": "v"}}, "settings": {}}}}`,
			Endpoint{Transport: "stdio", Command: []string{"x", "a"}, Env: pairs{"K": "v"}}},
	} {
		t.Run(c.client, func(t *testing.T) {
			root := project(t, pairs{c.path: c.text, "key": "filed\n",
				".env": "\uFEFF# keys\r\nexport PASS=pa$SWORD\r\n\r\nQUOTED = \"a # b\" # c\r\nK=file\r\nGONE=1"})
			t.Chdir(root)
			file, err := Read(filepath.Join(root, c.path))
			if err != nil || len(file.Entries) != 1 {
				t.Fatal(file, err)
			}
			got, err := file.Entries[0].Server()
			if c.want.Command != nil {
				c.want.Dir = filepath.Join(root, c.want.Dir)
			}
			diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty(),
				cmpopts.IgnoreFields(got, "Variables", "Withheld", "Sets"))
			if err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestEntriesKeepTheirOrderAndTheirSwitch(t *testing.T) {
	const text = `{"mcpServers": {"z": {"disabled": true}, "a": {"enabled": false}, "m": {}}}`
	file, err := Parse("mcp.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	e := file.Entries
	if strings.Join(file.Names(), "") != "zam" || !e[0].Disabled || !e[1].Disabled || e[2].Disabled {
		t.Errorf("%+v", e)
	}
}

func TestAMistakeInOneEntry(t *testing.T) {
	for entry, want := range (pairs{
		`{"command": "x", "env": {"A": "${WC_NO}"}}`:      "env: the environment variable WC_NO is not set",
		`{"command": "x", "args": ["${env:WC_EMPTY}"]}`:   "WC_EMPTY is empty",
		`{"url": "http://h/${input:db-url}"}`:             "INPUT_DB_URL is not set",
		`{"command": "${command:python.path}"}`:           "only the editor knows",
		`{"command": "x", "args": "hunter2"}`:             "args must be a list",
		`{"command": "x", "env": {"A": ["hunter2"]}}`:     "must be a text",
		`{"command": "x", "cwd": "nowhere"}`:              "cwd: there is no such folder",
		`{"command": "x", "envFile": "bad.env"}`:          "line 2 is not NAME=value",
		`{"command": "x", "envFile": "hunter2"}`:          "is missing",
		`{"command": "x", "url": "http://h"}`:             "both",
		`{"command": "x", "sandboxEnabled": true}`:        "no sandbox",
		`{"type": "ws", "url": "ws://h"}`:                 "speaks only",
		`{"url": "u", "bearer_token_env_var": "hunter2"}`: "names an environment variable that is not set",
		`{"command": " "}`:                                "neither",
		`"hunter2"`:                                       "must be an object",
	}) {
		root := project(t, pairs{"bad.env": "A=1\nhunter2\n",
			"mcp.json": `{"servers": {"bad": ` + entry + `, "good": {"command": "x"}}}`})
		file, err := Read(filepath.Join(root, "mcp.json"))
		if err != nil {
			t.Fatal(entry, err)
		}
		if _, err = file.Entries[0].Server(); !says(err, want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
		if _, err = file.Entries[1].Server(); err != nil {
			t.Error(entry, err)
		}
	}
}

func says(err error, want string) bool {
	return err != nil && strings.Contains(err.Error(), want) && !strings.Contains(err.Error(), "hunter2")
}

func TestAFileThatCannotBeRead(t *testing.T) {
	for text, want := range (pairs{
		"[mcp_servers.a]\n" + strings.Repeat("k", 4<<20) + " = 1": "limit of 1 MiB",
		"[mcp_servers.a]\n" + strings.Repeat("k=1\n", 100_000):    "limit of 10,000 keys",
		"[mcp_servers" + strings.Repeat(".a", 100_000) + "]":      "limit of 10,000 keys",
		"":                                   "lists no MCP servers",
		`{"name": "package"}`:                "lists no MCP servers",
		`{"mcpServers": []}`:                 "must be an object",
		"{\n\"a\": \"C:\\hunter2\"}":         `line 2, column 6: a text needs`,
		`{"a": hunter2}`:                     "line 1, column 7",
		"[mcp_servers.a]\ncommand = hunter2": "not valid TOML: line 2",
		"{\"a\": \"caf\xe9\"}":               "not UTF-8",
		strings.Repeat("[", maxBrackets):     "not valid JSON",
		strings.Repeat("[", maxBrackets+1):   "limit of 200,000",
		strings.Repeat(" ", maxSize+1):       "limit of 16 MiB",
		`{"servers": {` + strings.Repeat(`"a": {},`, maxEntries+1) + `}}`: "limit of 200 servers",
	}) {
		if _, err := Read(filepath.Join(project(t, pairs{"c.json": text}), "c.json")); !says(err, want) {
			t.Errorf("%.40q: got %.200v, want %s", text, err, want)
		}
	}
}

func TestWhatAClientTurnsOff(t *testing.T) {
	const servers = `"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}, "c": {"command": "x"}}`
	for _, c := range []struct {
		name, path string
		files      pairs
		// want lists the enabled servers, and then which of the tools t, u and v the first shows.
		want string
	}{
		{"rejected in Claude Code", ".mcp.json", pairs{".mcp.json": "{" + servers + "}",
			".claude/settings.local.json": `{"disabledMcpjsonServers": ["b"], "permissions": {"deny": ["mcp__a__u"]}}`,
			"home/.claude/settings.json":  `{"disabledMcpjsonServers": ["c"], "permissions": {"deny": ["mcp__b"]}}`},
			"a tv"},
		{"rejected for the git root", "app/.mcp.json", pairs{"app/.mcp.json": "{" + servers + "}", ".git/HEAD": "",
			"home/.claude.json": `{"projects": {"HERE": {"disabledMcpjsonServers": ["b"]}}}`}, "ac tuv"},
		{"a project of Claude Code, from a subfolder", "home/.claude.json", pairs{".git/HEAD": "",
			"home/.claude.json": `{"projects": {"HERE": {"disabledMcpServers": ["c"], ` + servers + `}}}`}, "ab tuv"},
		{"Gemini CLI's lists", ".gemini/settings.json", pairs{
			".gemini/settings.json":      `{"mcp": {"allowed": ["a", "b"]}, ` + servers + "}",
			"home/.gemini/settings.json": `{"mcp": {"excluded": ["b"]}}`}, "a tuv"},
		{"Gemini CLI's switch", ".gemini/settings.json", pairs{
			".gemini/settings.json": `{"mcpServers": {"a": {"command": "x", "includeTools": ["t(x)", "u"],
				"excludeTools": ["u"]}, "B": {}}}`,
			"home/.gemini/mcp-server-enablement.json": `{"b": {"enabled": false}}`}, "a t"},
		{"Codex", "c.toml", pairs{"c.toml": "[mcp_servers.a]\ncommand = 'x'\nenabled_tools = []"}, "a "},
		{"opencode", "opencode.json", pairs{"opencode.json": `{"tools": {"a_*": false, "a_u*": true, "b*": true},
			"mcp": {"a": {"command": ["x"]}, "b": {"enabled": false}}}`}, "a u"},
		{"Windsurf", "mcp_config.json",
			pairs{"mcp_config.json": `{"mcpServers": {"a": {"command": "x", "disabledTools": ["t"]}}}`}, "a uv"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := project(t, c.files)
			t.Chdir(filepath.Join(root, "app"))
			file, err := Read(filepath.Join(root, c.path))
			if err != nil || file.Unsure != nil {
				t.Fatal(err, file)
			}
			got := ""
			for _, entry := range file.Entries {
				if !entry.Disabled {
					got += entry.Name
				}
			}
			server, err := file.Entries[0].Server()
			hidden := func(tool string) bool { return !server.Shows(tool) }
			if got += " " + strings.Join(slices.DeleteFunc([]string{"t", "u", "v"}, hidden), ""); got != c.want {
				t.Errorf("got %q, want %q; %v", got, c.want, err)
			}
		})
	}
}

func TestWhatAClientWithholds(t *testing.T) {
	const entry = `{"mcpServers": {"s": {"command": "x"}}}`
	for _, c := range [][3]string{
		{".mcp.json", entry, ""},
		{"claude_desktop_config.json", entry, "WC_TOKEN WC_EMPTY LANG"},
		{".gemini/settings.json", entry, "WC_TOKEN"},
		{"a.toml", "[mcp_servers.s]\ncommand = 'x'", "WC_TOKEN WC_EMPTY"},
		{"a.toml", "[mcp_servers.s]\ncommand = 'x'\nenv_vars = ['WC_TOKEN', {name = 'WC_EMPTY'}]", ""},
	} {
		t.Setenv("LANG", "C")
		file, err := Read(filepath.Join(project(t, pairs{c[0]: c[1]}), c[0]))
		if err != nil {
			t.Fatal(err)
		}
		server, err := file.Entries[0].Server()
		got := slices.DeleteFunc([]string{"PATH", "WC_TOKEN", "WC_EMPTY", "LANG"},
			func(name string) bool { return !slices.Contains(server.Withheld, name) })
		if err != nil || strings.Join(got, " ") != c[2] {
			t.Error(c, got, err)
		}
	}
}
