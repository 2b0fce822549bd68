package plan

import "testing"

const gatewayTo = `{protocol: rich, command: [gw, "{{port}}", "{{upstream}}"], upstream: `

func TestABadUpstreamIsRefused(t *testing.T) {
	for arms, want := range map[string]string{
		`rich, ` + gatewayTo + `rcih}`:                                          `did you mean "rich"`,
		`rich, ` + gatewayTo + `a, name: a}`:                                    "in a circle",
		gatewayTo + `b, name: a}, ` + gatewayTo + `a, name: b}`:                 "in a circle",
		`"rich,name=a,transport=stdio", ` + gatewayTo + `a}`:                    "has no address",
		`"rich,name=a,tls=mutual", ` + gatewayTo + `a}`:                         "only bench has",
		`rich, {protocol: rich, upstream: rich}`:                                "a command or an image",
		`rich, {protocol: rich, upstream: rich, command: [gw, "{{port}}"]}`:     "cannot know where rich listens",
		`{protocol: rich, command: [gw, "{{port}}", "{{upstream_port}}"]}`:      "must name the arm",
		`rich, {protocol: rich, upstream: rich, command: [gw, "{{upstraem}}"]}`: "did you mean {{upstream}}",
	} {
		wantRefusal(t, "arms: ["+arms+"]", Overrides{}, want)
	}
}

func TestAGatewayMakesItsUpstreamsCallAndKeepsItsSecrets(t *testing.T) {
	const secret = "hunter2-hunter2"
	t.Setenv("KEY", secret)
	text := `arms: [` + gatewayTo + `mine, name: gw, expect: own}, ` +
		`{protocol: rich, name: mine, command: [serve, "{{port}}"], env: {KEY: "${KEY}"}, call: echo, expect: other}]`
	p, _, err := Parse(toys, "plan.yaml", []byte(text), Overrides{Arms: []string{"gw"}})
	if err != nil {
		t.Fatal(err)
	}
	resumed := p.Redacted()
	if err := resumed.Restore(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KEY", "") // or a command's scrubber would know it as inherited
	for _, p := range []*Plan{p, &resumed} {
		gateway := p.Arms[p.ArmIndex("gw")]
		if p.Arms[0].Name != "mine" || gateway.Baseline != "mine" || gateway.Call != "echo" || gateway.Expect != "own" {
			t.Errorf("got %+v", p.Arms)
		}
		if got := gateway.Scrubber().Replace(secret); got != Marker {
			t.Errorf("the gateway's replies would show %q", got)
		}
	}
}
