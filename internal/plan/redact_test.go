package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const secret = "Zx9/k3+Qw7"

// stored takes a plan through the JSON of a run folder.
func stored(t *testing.T, p Plan) (back Plan, text string) {
	t.Helper()
	data, err := json.Marshal(p)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back, string(data)
}

func TestReferencesAreStoredAndRestored(t *testing.T) {
	t.Setenv("HUSH", secret)
	p := read(t, `arms:
  - protocol: rich
    command: [serve, "--x=${HUSH}", "$${kept}"]
    path: p/${HUSH}
    env: {PORT: "{{port}}", A: "${HUSH}"}
    headers: {Authorization: "Bearer ${HUSH}"}
    input: {key: "is ${HUSH}"}
  - {protocol: rich, url: "http://h/?k=${HUSH}", token: "${HUSH}"}`, Overrides{}).Plan

	// A plan that travelled with its secrets must still know which they are.
	travelled, _ := stored(t, p)
	back, text := stored(t, travelled.Redacted())
	if strings.Contains(text, secret) || !strings.Contains(text, `"Bearer ${HUSH}"`) ||
		!cmp.Equal(back, back.Redacted()) {
		t.Errorf("stored %s", text)
	}
	if err := back.Restore(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(p.Redacted(), back.Redacted()) + cmp.Diff(p.Arms[0].Command,
		back.Arms[0].Command); diff != "" ||
		back.Arms[1].Headers["Authorization"] != "Bearer "+secret || back.Arms[2].Token != secret ||
		p.Arms[2].Token != secret {
		t.Errorf("restored %+v\n%s", back, diff)
	}
	t.Setenv("HUSH", "")
	if lost := p.Redacted(); lost.Restore() == nil {
		t.Error("restored without the variable")
	}
}

var specsWithSecrets = []string{
	"rich,headers.X-Any=" + secret,
	"rich,headers.Accept=a, " + secret,
	"rich,headers={Authorization: Bearer " + secret + ", B: c},tls=on",
	`rich,headers.A="` + secret + `,b=c"`,
	"rich,headers.A=${PATH} " + secret,
	"rich,command=s,env.A=" + secret,
	"rich,url=http://h,token=" + secret,
	"rich,url=http://user:Zx9k3Qw7@h/x",
	"rich,url=http://h/x?a=b&sig=" + secret,
	"rich,url=http://h/x?" + secret,
	"rich,command=[serve, --api-key, " + secret + "]",
	"rich,command=[serve, --token=" + secret + "]",
	`rich,command=[serve, "--header=Authorization: Bearer ` + secret + `"]`,
	"rich,command=[serve, --pwd, " + secret + "]",
	"rich,command=[serve, -u, 'me:" + secret + "']",
	"rich,command=[sh, -c, 'serve --token " + secret + " --port 1']",
	"rich,command=[sh, -c, 'cd app && API_KEY=" + secret + " exec serve']",
	"rich,command=[sh, -c, 'TOKEN=" + secret + " serve']",
	`rich,command=[sh, -c, 'serve --password "two words ` + secret + `"']`,
	`rich,command=[sh, -c, 'proxy -H "Authorization: Bearer ` + secret + `" http://h']`,
	"rich,command=[sh, -c, 'serve postgres://user:Zx9k3Qw7@h/db']",
	`rich,command=[serve, --config, '{"apiKey":"` + secret + `"}']`,
	"rich,command=[serve, ghp_Zx9k3Qw7Zx9k3Qw7Zx9k3Qw7]",
	"rich,url=http://h,input={q: a, password: " + secret + "}",
	"rich,command=[serve, 'postgres://user:Zx9k3Qw7@h/db']",
	"rich,command=[serve, 'jdbc:sqlserver://h;user=a;password=" + secret + "']",
	`rich,command=[serve, '{"url":"https://h/x","apiKey":"` + secret + `"}']`,
	"rich,command=[docker, -e, 'API_KEY=two " + secret + "']",
	"rich,url=http://h,input={token: " + secret + "}",
	"rich,url=http://h,input={x-api-key: " + secret + "},expect=" + secret,
	"rich,url=http://h,input={credentials: {a: [" + secret + "]}}",
	"rich,url=http://h,input={args: [--token, " + secret + "]}",
	"rich,url=http://h,input={run: 'deploy --token " + secret + " now'}",
	"rich,url=http://h,input={env: [API_KEY=" + secret + "]}",
	`rich,url=http://h,input={body: '{"password": "` + secret + `"}'}`,
	"rich,url=http://h,input={db: 'postgres://user:Zx9k3Qw7@h/db'}",
	"rich,url=http://h,input=log in with password=" + secret,
}

func TestLiteralSecretsAreLost(t *testing.T) {
	for _, spec := range specsWithSecrets {
		p := read(t, "", Overrides{Arms: []string{spec}}).Plan
		back, text := stored(t, p.Redacted())
		if strings.Contains(text, "Zx9") {
			t.Errorf("%s is stored as %s", spec, text)
		}
		if echo := p.Arms[0].Scrubber().Replace(spec); strings.Contains(echo, "Zx9") {
			t.Errorf("%s is echoed as %s", spec, echo)
		}
		if err := back.Restore(); err == nil || !strings.Contains(err.Error(), `arm "rich"`) {
			t.Errorf("%s: restoring gives %v", spec, err)
		}
		for _, args := range [][]string{{"run", "--arm", spec}, {"run", "--arm=" + spec}} {
			if got := strings.Join(RedactArgs(args), " "); strings.Contains(got, "Zx9") ||
				!strings.Contains(got, Marker) {
				t.Errorf("%v is stored as %s", args, got)
			}
		}
	}
}

func TestHarmlessArgumentsStay(t *testing.T) {
	args := []string{
		"run", "my,plan.yaml", "--rate", "50,100", "--arm=rich,sdk=v1.8.0", "--out", "results/a",
		"--arm", `rich,command=[sh, -c, 'exec serve --token $TOKEN --port {{port}} --max-tokens 5']`,
		"--arm", `rich,url=http://h,input={key: a, token: b, page: "http://h/?q=kittens", max_tokens: 12345678, ` +
			`text: "the password is long"}`,
		"--arm",
		`rich,command=[node, s.js],input={m: "{{text}}"},headers.Authorization=Bearer ${TOKEN},env.PORT={{port}}`,
	}
	if diff := cmp.Diff(args, RedactArgs(args)); diff != "" {
		t.Error(diff)
	}
}

func TestScrubber(t *testing.T) {
	t.Setenv("FROM_ENV", "from-the-environment")
	t.Setenv("INHERITED", "mysql://me:Inh3rited@h")
	t.Setenv("A_WORD", "kitten")
	arms, err := ParseArms(toys, []string{
		"rich,command=[s, " +
			"'${FROM_ENV}'],env.NODE_ENV=production,env.DEBUG=1,env.PORT={{port}},headers.Accept=application/json," +
			"headers.Authorization=Bearer " + secret + ",headers.Cookie=a=first-crumb; b=2",
		"rich,url=http://user:pa%24s@h/?page=1",
		"rich,command=[sh, -c, 'serve --pwd open-sesame']",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		arm        int
		text, want string
	}{
		{0, "bad token " + secret + ` Zx9%2Fk3%2BQw7 "Zx9\/k3+Qw7"`, `bad token REDACTED REDACTED "REDACTED"`},
		{0, "from-the-environment first-crumb", "REDACTED REDACTED"},
		{0, "401 in production: send application/json", "401 in production: send application/json"},
		{2, "Inh3rited, kitten, feed_kittens", "REDACTED, REDACTED, feed_kittens"},
		{2, `"open-sesame" is refused`, `"REDACTED" is refused`},
		{1, "401 for pa$s, Basic dXNlcjpwYSRz", "401 for REDACTED, Basic REDACTED"},
	} {
		if got := arms[test.arm].Scrubber().Replace(test.text); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestMistakesNeverEchoSecrets(t *testing.T) {
	t.Setenv("HUSH", secret)
	for _, rest := range []string{
		"token: *S", "token: !S", `token: "S`, "token: @S", "token: |S", "token: a: S", `token: "\S"`, "token: [S",
		"auth: S", "auth: Bearer S", "key: S", "S: 1", "S", "tls: ${HUSH}", "rtt: ${HUSH}", "sdk: ${HUSH}",
		"url: http://u:S@h:x", "headers: S", "headers: {S, S}", `headers: {"A: S": b}`,
		"headers: {A: S}}", "command: serve --token S", "env: [A=S]", "env: {A=S}",
	} {
		text := "arms:\n- protocol: rich\n  " + strings.ReplaceAll(strings.ReplaceAll(rest, "S", secret),
			"HU"+secret+"H", "HUSH") + "\n"
		if _, _, err := Parse(toys, "p.yaml", []byte(text), Overrides{}); err == nil ||
			strings.Contains(err.Error(), "x9") {
			t.Errorf("%s: got %v", rest, err)
		}
	}
}
