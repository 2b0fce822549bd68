package plan

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"wirecost/arms"
)

const (
	upstreamPlaceholder     = "{{upstream}}"
	upstreamPortPlaceholder = "{{upstream_port}}"
)

// Wiring is what one start of a server needs beyond its arm's keys. It is never stored.
type Wiring struct {
	// For names the arm of the foremost gateway, if this server stands behind one.
	For string
	// UpstreamURL is what a gateway is told of the server behind it.
	UpstreamURL *url.URL
	// Tap, if set, is the HOST:PORT of a relay that counts the bytes behind a gateway.
	Tap string
}

// Fill returns a text of the arm's command or env with its placeholders filled in.
func (w Wiring) Fill(text, port string) string {
	pairs := []string{portPlaceholder, port}
	if u := w.UpstreamURL; u != nil {
		upstreamPort := u.Port()
		if upstreamPort == "" {
			upstreamPort = map[string]string{"http": "80", "https": "443"}[u.Scheme]
		}
		pairs = append(pairs, upstreamPlaceholder, u.String(), upstreamPortPlaceholder, upstreamPort)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// mentions reports whether the arm's command or env holds a placeholder.
func (a Arm) mentions(placeholder string) bool {
	texts := append(slices.Collect(maps.Values(a.Environment())), a.Command...)
	return strings.Contains(strings.Join(texts, " "), placeholder)
}

// TakesUpstreamURL reports whether a gateway is told the whole address of its upstream.
func (a Arm) TakesUpstreamURL() bool { return a.mentions(upstreamPlaceholder) }

// TakesUpstreamPort reports whether it is told the port.
func (a Arm) TakesUpstreamPort() bool { return a.mentions(upstreamPortPlaceholder) }

func (a Arm) takesUpstream() bool { return a.TakesUpstreamURL() || a.TakesUpstreamPort() }

func (a Arm) checkUpstream() error {
	return firstBroken(
		rule{"upstream", a.Upstream != "" && len(a.Command) == 0 && a.Image == "",
			"is for a gateway that a command or an image starts"},
		rule{"upstream", a.Upstream == "" && a.takesUpstream(),
			"must name the arm whose address {{upstream}} and {{upstream_port}} stand for"},
	)
}

// Chain returns an arm, and then each arm whose server stands behind it.
func (p *Plan) Chain(arm Arm) []Arm {
	chain := []Arm{arm}
	for next := p.ArmIndex(arm.Upstream); next >= 0 && len(chain) <= len(p.Arms); {
		chain, next = append(chain, p.Arms[next]), p.ArmIndex(p.Arms[next].Upstream)
	}
	return chain
}

// CanTap reports whether a relay can stand behind a gateway. It has another host's name, which only a server of
// this machine, and one without a certificate, can be trusted to overlook.
func (p *Plan) CanTap(gateway Arm) bool {
	if gateway.Upstream == "" || !gateway.takesUpstream() {
		return false
	}
	address, err := url.Parse(p.Chain(gateway)[1].URL)
	return err == nil && (address.Host == "" || address.Scheme == "http" &&
		slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname()))
}

// CountsUpstream reports whether the bytes behind a gateway are counted under a condition. That takes a few
// operations, which would not stand for a mix, on a gateway that is running already.
func (c Condition) CountsUpstream() bool {
	return (c.Traffic == nil || c.Traffic.Script) && !c.Traffic.Has(arms.ActionStart) && !c.Huge() && !c.Untimed
}

// withUpstreams adds what the arms of flags name as their upstream and lack: that arm of the plan, or else the
// built-in server of that protocol. The sources must be mappings.
func withUpstreams(protocols arms.Set, sources, written []armSource) ([]armSource, error) {
	for i := 0; i < len(sources); i++ {
		wanted := sources[i].find("upstream")
		if wanted == nil || wanted.text == "" {
			continue
		}
		named := func(s armSource) bool { return s.writtenName() == wanted.text }
		plain := func(s armSource) bool {
			protocol := s.find("protocol")
			return s.writtenName() == "" && s.find("upstream") == nil && protocol != nil && protocol.text == wanted.text
		}
		switch own := slices.IndexFunc(written, named); {
		case slices.ContainsFunc(sources, named) || slices.ContainsFunc(sources, plain):
		case own >= 0:
			sources = append(sources, written[own])
		case protocols.Find(wanted.text) != nil:
			sources = append(sources, armSource{node: &node{at: wanted.at, text: wanted.text + ",name=" + wanted.text}})
		}
		if err := asMappings(sources); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// linkUpstreams checks each upstream, puts it before its gateways, and gives those what they lack of its call.
// It returns the sources from which the arms are to be read again.
func (d *draft) linkUpstreams(protocols arms.Set, sources []armSource) ([]armSource, error) {
	for i := range d.Arms {
		if err := d.findUpstream(protocols, &d.Arms[i]); err != nil {
			return nil, withPlace(sources[i].where("upstream"), "upstream", err)
		}
	}
	var order []int
	for i, arm := range d.Arms {
		chain := d.Chain(arm)
		if len(chain) > len(d.Arms) {
			return nil, errorAt(sources[i].where("upstream"), "upstream", "the upstreams lead in a circle")
		}
		for _, link := range slices.Backward(chain) {
			if at := d.ArmIndex(link.Name); !slices.Contains(order, at) {
				order = append(order, at)
			}
		}
	}
	linked := make([]armSource, len(order))
	for place, i := range order {
		source, arm := &sources[i], d.Arms[i]
		// The keys that a gateway gains must not change the names by which the arms know each other.
		source.node = source.with("name", &node{at: source.where("name"), text: arm.Name})
		if behind := d.ArmIndex(arm.Upstream); behind >= 0 {
			source.node = source.with("upstream", &node{at: source.where("upstream"), text: arm.Upstream})
			for _, key := range arm.inheritedKeys(protocols, d.Arms[behind]) {
				if value := sources[behind].find(key); value != nil && source.find(key) == nil {
					source.node = source.with(key, value)
				}
			}
		}
		linked[place] = *source
	}
	return linked, nil
}

func (d *draft) findUpstream(protocols arms.Set, arm *Arm) error {
	if arm.Upstream == "" {
		return nil
	}
	if len(d.runtimes) > 0 && d.ArmIndex(arm.Upstream) < 0 { // which has given the built-in arms other names
		if copied := arm.Upstream + "-" + string(d.runtimes[0]); d.ArmIndex(copied) >= 0 {
			arm.Upstream = copied
		}
	}
	at := d.ArmIndex(arm.Upstream)
	if at < 0 {
		return unknownWord(arm.Upstream, "the name of an arm", d.armNames())
	}
	switch behind := d.Arms[at]; {
	case behind.OnPipes(protocols.Find(behind.Protocol)):
		return fmt.Errorf("%s speaks on stdio, and so has no address; a gateway that starts its server itself "+
			"is one command, with baseline: %[1]s", behind.Name)
	case behind.Server().BuiltIn() && behind.TLS == TLSMutual:
		return fmt.Errorf("%s wants a certificate that only bench has; give it tls: on", behind.Name)
	case behind.URL == "" && !arm.takesUpstream():
		return fmt.Errorf("neither command nor env has {{upstream}} or {{upstream_port}}, "+
			"so the gateway cannot know where %s listens", behind.Name)
	}
	return nil
}

// inheritedKeys names what must be alike for a gateway's overhead to be that of the gateway alone.
func (a Arm) inheritedKeys(protocols arms.Set, behind Arm) []string {
	if a.Protocol != behind.Protocol {
		return nil
	}
	keys := []string{"call", "input", "expect", "answer", "client"}
	if a.OnPipes(protocols.Find(a.Protocol)) {
		return keys
	}
	if keys = append(keys, "rtt"); a.Auth == NoAuth && len(a.Headers) == 0 {
		keys = append(keys, "token", "headers")
	}
	if !a.TakesUpstreamURL() { // it is told no path, so it passes the client's on
		keys = append(keys, "path")
	}
	return keys
}

// pairGateways makes a gate judge the versions of a gateway against each other, since each is slower than no
// gateway at all. An upstream that is then nobody's baseline is not measured.
func (d *draft) pairGateways(sources []armSource) {
	free := func(i int) bool { return sources[i].find("baseline") == nil }
	first, behind := map[string]string{}, map[string]bool{}
	for i := range d.Arms {
		if arm := &d.Arms[i]; arm.Upstream != "" && free(i) {
			if first[arm.Upstream] == "" {
				first[arm.Upstream] = arm.Name
			} else {
				arm.Baseline = first[arm.Upstream]
			}
		}
		behind[d.Arms[i].Upstream] = true
	}
	isBaseline := func(i int) bool {
		return slices.ContainsFunc(d.Pairs(),
			func(p Pair) bool { return p.Baseline == i && !behind[d.Arms[p.Arm].Name] })
	}
	for i, arm := range d.Arms {
		if arm.Upstream != "" && free(i) && isBaseline(i) {
			d.Arms[i].Baseline = arm.Name
		}
	}
	for i, arm := range d.Arms {
		if behind[arm.Name] && free(i) && !isBaseline(i) {
			d.Arms[i].Baseline, d.Arms[i].OnlyUpstream = arm.Name, true
		}
	}
}

// shareUpstreamSecrets tells each gateway of the secrets behind it, since it passes on that server's replies.
func (p *Plan) shareUpstreamSecrets() {
	for i, gateway := range p.Arms {
		secrets := map[string]string{}
		collect := func(name, secret string) string {
			secrets[fmt.Sprint("upstream ", len(secrets), " ", name)] = secret
			return secret
		}
		for _, behind := range p.Chain(gateway)[1:] {
			behind.mapTexts(func(key, name, text string) string { return filterSecrets(key, name, text, collect) })
			maps.Copy(secrets, behind.Variables)
			for _, text := range behind.From.texts() {
				collect("", text)
			}
		}
		if len(secrets) > 0 {
			maps.Copy(secrets, gateway.Variables)
			p.Arms[i].Variables = secrets
		}
	}
}
