package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"wirecost/arms"
)

var withMCP = append(arms.Set{{Name: "mcp", Offer: toys[0].Offer}}, toys...)

func TestSignInsAndAnswersThatMakeNoSense(t *testing.T) {
	const url = ",url=https://a.example"
	for spec, want := range map[string]string{
		"mcp,auth=oauth":                                    "the built-in server has only",
		"bare,auth=oauth" + url:                             "is MCP's sign-in",
		"mcp,client_secret=s" + url:                         "needs its client_id",
		"mcp,auth=none,client_id=a" + url:                   "only with auth: oauth",
		"mcp,auth=oauth,token=t" + url:                      "only with auth: bearer",
		"mcp,auth=oauth,headers.authorization=Bearer" + url: "keep one",
		"mcp,answer=yes" + url:                              "is a mapping",
		`mcp,answer={a: "{{text}}"}` + url:                  "as it stands",
		"bare,answer={}" + url:                              "of an MCP tool",
	} {
		if _, err := ParseArm(withMCP, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestSignInsAndAnswersKeepTheirSecrets(t *testing.T) {
	t.Setenv("MADE_UP", `hunter"2`)
	const text = `
arms: [{protocol: mcp, url: "https://a.example", client_id: ci, client_secret: "${MADE_UP}"}]
scenarios: [{mix: [{call: deploy, answer: {pin: "${MADE_UP}"}}]}]`
	p, _, err := Parse(withMCP, "plan", []byte(text), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(p.Redacted())
	args := RedactArgs([]string{"--arm", "mcp,client_secret=hunter3,answer={password: hunter4}"})
	if shown := string(stored) + args[1]; strings.Contains(shown, "hunter") {
		t.Errorf("stored %s", shown)
	}
	var resumed Plan
	if err := json.Unmarshal(stored, &resumed); err != nil || resumed.Restore() != nil {
		t.Fatal("cannot resume", err)
	}
	arm, call := resumed.Arms[0], resumed.Conditions[0].Traffic.Steps[0].Call()
	if arm.Auth != OAuth || arm.ClientSecret != `hunter"2` || !arm.Config().Answers ||
		string(call.Answer) != `{"pin":"hunter\"2"}` {
		t.Errorf("resumed with %+v and %s", arm, call.Answer)
	}
}
