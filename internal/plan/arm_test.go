package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestShortArmEqualsItsMapping(t *testing.T) {
	for _, c := range [][2]string{
		{`rich,url=https://h/x?a=1,2,call=echo`, `url: "https://h/x?a=1,2", tls: on, call: echo`},
		{`rich,url=http://h,input={m: "a,b={{text}}", n: [1, it's]},call=e`,
			`url: http://h, call: e, input: {"m": "a,b={{text}}", "n": [1, "it's"]}`},
		{`rich,url=http://h,input={{text}},expect={{text}}`, `url: http://h, input: "{{text}}", expect: "{{text}}"`},
		{`rich,command=[node, s.js, "{{port}}"],path=mcp,env.A=1,env.B=`,
			`command: [node, s.js, "{{port}}"], path: /mcp, env: {A: 1, B: ""}`},
		{`rich,headers={A: b},headers.Accept=x/y, z/w,headers.C="d,e=f"`,
			`headers: {A: b, Accept: "x/y, z/w", C: "d,e=f"}`},
		{`rich,url=http://h,token=abc==,callback_listen=[::1]:0`,
			`url: http://h, auth: bearer, token: abc==, callback_listen: "[::1]:0"`},
		{`protocol=RICH,history=0,handicap=20µs`, `history: 0, handicap: 20us`},
	} {
		spec, mapping := c[0], c[1]
		got, err := ParseArm(toys, spec)
		if err != nil {
			t.Errorf("%s: %v", spec, err)
			continue
		}
		if diff := cmp.Diff(read(t, "arms: {protocol: rich, "+mapping+"}", Overrides{}).Arms[0], got); diff != "" {
			t.Errorf("%s: %s", spec, diff)
		}
		if again, err := got.Resolved(toys); err != nil || !cmp.Equal(got, again) {
			t.Errorf("%s resolves again to %+v, %v", spec, again, err)
		}
	}
}

func TestInputKeepsTypesAndOrder(t *testing.T) {
	t.Setenv("QUOTE", `a"b`)
	arm, err := ParseArm(toys,
		`rich,url=http://h,input={z: 1.0, y: "1", x: True, w: ~, v: 007, u: "<${QUOTE}>", t: "$${QUOTE}", s: no}`)
	if want := `{"z":1.0,"y":"1","x":true,"w":null,"v":"007","u":"<a\"b>","t":"${QUOTE}","s":"no"}`; err != nil ||
		string(arm.Input) != want {
		t.Errorf("got %s, %v\nwant %s", arm.Input, err, want)
	}
}

func TestNonsenseArmsAreRefused(t *testing.T) {
	t.Setenv("LINES", "a\r\nInjected: b")
	t.Setenv("EMPTY", "")
	const foreign, pipes = "rich,url=http://h,", "rich,transport=stdio,"
	for spec, want := range map[string]string{
		"":                                          "protocol:",
		"rich,lean":                                 `"lean" has no key`,
		"rich,tls=on,tls=off":                       "set twice",
		"rich,headers.A=1,headers.A=2":              "set twice",
		"rich,headers.A=1,headers.a=2":              "set twice",
		"rich,stor=lean":                            `did you mean "store"?`,
		"rich,history=-1":                           "the least is 0",
		"rich,sdk=1.8":                              "is not a version",
		"bare,sdk=latest":                           "no SDK",
		"rich,call=echo":                            "call: needs a url",
		"rich,input={}":                             "input: needs a url",
		"rich,token=abcd":                           "token: needs a url",
		"rich,command=node s.js":                    "list of arguments",
		"rich,command=[s, '{{ port }}']":            "did you mean {{port}}?",
		"rich,url=localhost:80":                     "is not an address",
		"rich,url=http://h:99999":                   "is not an address",
		"rich,url=https://h,tls=off":                "starts with https",
		"rich,url=https://h,tls=mutual":             "needs the client's cert",
		"rich,url=https://h,cert=plan.go":           "needs its key",
		"rich,url=https://h,ca=absent.pem":          "no such PEM file",
		"rich,headers.A=${LINES}":                   "line break",
		"rich,headers.A=${EMPTY}":                   "EMPTY is empty",
		"rich,headers.A=${A:-b}":                    "is written ${NAME}",
		`rich,headers={"A\nB": c}`:                  "HTTP forbids",
		"rich,headers.Content-Length=1":             "set by the client",
		"rich,callback_listen=9000":                 "HOST:PORT",
		"rich,callback_url=http://h:9":              "put {{port}} in it",
		foreign + "sdk=latest":                      "sdk: applies to the built-in",
		foreign + "handicap=1ms":                    "handicap: applies to the built-in",
		foreign + "command=s":                       "not both",
		foreign + "path=/x":                         "holds its own path",
		foreign + "env.A=b":                         "for a command",
		foreign + "tls=on":                          "write https://",
		foreign + "auth=bearer":                     "needs the server's token",
		foreign + "token=${LINES}":                  "line break",
		foreign + "token=a,headers.authorization=b": "keep one",
		foreign + "expect={{txt}}":                  "did you mean {{text}}?",
		pipes + "tls=on":                            "tls: has no meaning",
		pipes + "rtt=1ms":                           "rtt: has no meaning",
		pipes + "http=2":                            "http: has no meaning",
		pipes + "auth=bearer":                       "auth: has no meaning",
		pipes + "headers.A=b":                       "headers: has no meaning",
	} {
		wantRefusal(t, "", Overrides{Arms: []string{spec}}, want)
	}
}

func TestDefaultNames(t *testing.T) {
	for specs, want := range map[string]string{
		"bare rich,store=lean":                                  "bare rich",
		"rich rich,store=lean":                                  "rich rich-lean",
		"rich,version=1.0,tls=on rich,version=0.3,tls=on":       "rich-1.0 rich-0.3",
		"rich,sdk=v1.9.1 rich,sdk=1.8.0":                        "rich-v1.9.1 rich-v1.8.0",
		"bare bare bare bare,name=bare-2":                       "bare bare-3 bare-4 bare-2",
		"bare bare,handicap=20us bare,rtt=40ms,tls=mutual":      "bare bare-handicap-20us bare-rtt-40ms-mtls",
		"rich rich,history=0 rich,url=http://u:secret@host:1/x": "rich rich-history-0 rich-host:1",
		"bare,name=<b>|\x1b[0m":                                 "<b>|\x1b[0m",
	} {
		list, err := ParseArms(toys, strings.Fields(specs))
		if got := armNames(list); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", specs, got, err, want)
		}
	}
}

func TestControl(t *testing.T) {
	for text, want := range map[string]string{
		"arms: ['rich,url=http://h', bare]":                "rich bare",
		"control: true\narms: ['rich,url=http://h', bare]": "rich control bare",
		"control: off": "bare rich",
	} {
		if got := armNames(read(t, text, Overrides{}).Arms); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	list := read(t, "arms: bare,callback_listen=0.0.0.0:9000,callback_url=http://me:9000/", Overrides{}).Arms
	if list[0].CallbackListen != "0.0.0.0:9000" || list[1].CallbackListen != "0.0.0.0:0" ||
		list[1].CallbackURL != "http://me:{{port}}/" {
		t.Errorf("got %+v", list)
	}
}

func FuzzParseArm(f *testing.F) {
	f.Add(`rich,url=http://u:p@h?k=v,input={a: "b,c=d"},headers.A='x''y'`)
	f.Add(`rich,command=[a, "--token", b],env={A: b},path=x`)
	f.Fuzz(func(t *testing.T, spec string) {
		RedactArgs([]string{spec})
		arm, err := ParseArm(toys, spec)
		if err != nil {
			return
		}
		arm.Scrubber()
		if _, err := json.Marshal([]Arm{arm, arm.Redacted()}); err != nil {
			t.Error(err)
		}
		if again, err := arm.Resolved(toys); err != nil || !cmp.Equal(arm, again) {
			t.Errorf("resolves again to %+v, %v", again, err)
		}
	})
}
