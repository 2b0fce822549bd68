package plan

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wirecost/internal/registry"
)

const clientFile = `{"mcpServers": {
	"@acme/files": {"command": "node", "args": ["x.js", "${WC_ARG}", "-d=hunter2-env", "${1}"],
		"env": {"PLACE": "hunter2-env", "MODE": "hunter2-mode", "KEY": "${WC_NO:-hunter2-default}"}},
	"Remote": {"url": "http://h/mcp", "headers": {"X-Team": "hunter2-header"}},
	"unset": {"command": "x", "env": {"A": "${WC_NO}"}},
	"off": {"command": "x", "disabled": true}
}}`

func inClientProject(t *testing.T, config string) {
	t.Chdir(t.TempDir())
	t.Setenv("WC_ARG", "hunter2-variable")
	writeHere(t, "mcp.json", config)
}

func writeHere(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAConfigArmIsStoredWithoutSecretsAndRestored(t *testing.T) {
	inClientProject(t, clientFile)
	p, _, err := Load(registry.Protocols(), "", Overrides{Arms: []string{
		"mcp,config=mcp.json,server=@acme/files,env.MODE=${WC_ARG}", "mcp,config=mcp.json,server=Remote"}})
	if err != nil {
		t.Fatal(err)
	}
	if a := p.Arms[0]; a.Name != "@acme/files" || a.Options["transport"] != "stdio" ||
		a.Env["MODE"] != "hunter2-variable" || a.Command[1] != "x.js" || a.Command[4] != "${1}" {
		t.Errorf("%+v", a)
	}
	stored, _ := json.Marshal(p.Redacted())
	if regexp.MustCompile(`hunter2|x\.js|PLACE|X-Team|h/mcp`).Match(stored) {
		t.Errorf("a secret is stored: %s", stored)
	}
	var again Plan
	if err := json.Unmarshal(stored, &again); err != nil {
		t.Fatal(err)
	}
	changed := again
	if err := again.Restore(); err != nil || !cmp.Equal(p.Arms, again.Arms) {
		t.Error(err, cmp.Diff(p.Arms, again.Arms))
	}
	writeHere(t, "mcp.json", strings.Replace(clientFile, "x.js", "y.js", 1))
	if err := changed.Restore(); err != nil || changed.Arms[0].fingerprint("") == p.Arms[0].fingerprint("") {
		t.Error("another command was taken for the same:", err)
	}
	changed = p.Redacted()
	writeHere(t, "mcp.json", strings.Replace(clientFile, "hunter2-header", "hunter2-other", 1))
	if err := changed.Restore(); err != nil || changed.Arms[2].fingerprint("") == p.Arms[2].fingerprint("") {
		t.Error("another header has the same fingerprint:", err)
	}
}

func TestAWrongConfigArm(t *testing.T) {
	inClientProject(t, clientFile)
	writeHere(t, "plan.yaml", "arms: [http]")
	for spec, want := range map[string]string{
		"mcp,config=mcp.json,server=remot":          `did you mean "Remote"?`,
		"mcp,config=mcp.json,server=files":          `did you mean "@acme/files"?`,
		"mcp,config=mcp.json":                       "server: must name one of @acme/files, Remote, unset, off",
		"mcp,config=mcp.json,server=unset":          "unset: env: the environment variable WC_NO is not set",
		"mcp,server=Remote":                         "needs config",
		"a2a,config=mcp.json,server=Remote":         "must be mcp",
		"mcp,config=mcp.json,server=off,url=x":      "leave one of the two out",
		"mcp,config=mcp.json,server=off,runtime=go": "applies to the built-in server",
		"mcp,config=plan.yaml":                      "is a plan, and not an MCP client's file; use bench run",
	} {
		if _, err := ParseArm(registry.Protocols(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
	_, _, err := Load(registry.Protocols(), "mcp.json", Overrides{})
	if !IsInvalid(err) || !strings.Contains(err.Error(), "use bench survey mcp.json") {
		t.Error(err)
	}
}

func TestTheShortFormTakesAScopedPackage(t *testing.T) {
	arm, err := ParseArm(registry.Protocols(), `mcp,transport=stdio,command=[npx, @a/b@1.0 ,"x,@y",@c/d]`)
	if want := []string{"npx", "@a/b@1.0", "x,@y", "@c/d"}; err != nil || !slices.Equal(arm.Command, want) {
		t.Error(arm.Command, err)
	}
}

func TestASurveyPairsNoServersAndKeepsGoingPastABadOne(t *testing.T) {
	inClientProject(t, clientFile)
	options := SurveyOptions{Config: "mcp.json", Rounds: 3, Timeout: time.Second}
	s, err := LoadSurvey(registry.Protocols(), options)
	if err != nil {
		t.Fatal(err)
	}
	stored := s.Redacted()
	if len(s.Arms) != 3 || len(s.Pairs()) > 0 || len(s.Problems) != 1 || s.Problems["unset"] == "" ||
		!slices.Equal(s.Disabled, []string{"off"}) || s.Check() != nil || stored.Restore() != nil {
		t.Errorf("%+v", s)
	}
	options.Servers = []string{"off,Remote"}
	if s, err = LoadSurvey(registry.Protocols(), options); err != nil || len(s.Arms) != 2 || s.Arms[1].Name != "off" {
		t.Error(s, err)
	}
}
