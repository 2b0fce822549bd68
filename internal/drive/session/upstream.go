package session

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// launch starts an arm's server, and returns the arm as it was started. A gateway first gets a server of its own
// behind it. A session with that server shows that it works, and at which path.
func launch(
	ctx context.Context, launcher server.Launcher, arm plan.Arm, options Options,
) (*server.Server, plan.Arm, error) {
	var upstream *server.Upstream
	what := "server"
	if arm.Upstream != "" {
		var err error
		if upstream, err = startUpstream(ctx, launcher, &arm, options); err != nil {
			// Not wrapped, or the caller would take its remedy for the gateway's.
			return nil, arm, fmt.Errorf("its upstream %s: %s", arm.Upstream, err.Error())
		}
		what = "gateway"
	}
	started, err := launcher.Start(ctx, arm)
	if err != nil {
		upstream.Stop()
		return nil, arm, fmt.Errorf("cannot start the %s: %s", what, arm.Scrubber().Replace(err.Error()))
	}
	if started.Upstream = upstream; upstream != nil {
		started.Token = upstream.Token
	}
	return started, arm, nil
}

func startUpstream(
	ctx context.Context, launcher server.Launcher, gateway *plan.Arm, options Options,
) (*server.Upstream, error) {
	arm := options.Plan.Chain(*gateway)[1]
	arm.For, arm.Client, arm.ClientProcess, arm.RTT = cmp.Or(gateway.For, gateway.Name), plan.WireClient, false, 0
	protocol := options.Protocols.Find(arm.Protocol)
	if varied, err := arm.In(protocol, options.Variant); err == nil && !varied.OnPipes(protocol) {
		arm = varied
	}
	s, err := Start(ctx, launcher, protocol, arm, Options{
		Timeout: options.Timeout, Setup: arms.SetupList,
		Variant: options.Variant, Plan: options.Plan, Protocols: options.Protocols,
	})
	if err != nil {
		return nil, err
	}
	s.Close()
	if !sendsToken(protocol, arm, s.Server) {
		s.Server.Token = ""
	}
	upstream := &server.Upstream{Server: s.Server, Name: arm.Name}
	if gateway.UpstreamURL = new(*s.Server.URL); gateway.Tap != "" {
		target := net.JoinHostPort(s.Server.URL.Hostname(), cmp.Or(s.Server.URL.Port(), "80"))
		if upstream.Tap, err = server.NewTap(gateway.Tap, target); err != nil {
			upstream.Stop()
			return nil, err
		}
		gateway.UpstreamURL.Host = upstream.Tap.Addr().String()
	}
	return upstream, nil
}

// Wiring is that with which the server was started.
func (s *Session) Wiring() plan.Wiring { return s.arm.Wiring }

// sendsToken reports whether requests carry the token of a built-in server, which may be behind a gateway.
func sendsToken(protocol *arms.Protocol, arm plan.Arm, target *server.Server) bool {
	return target.Token != "" && (arm.Upstream != "" || server.NeedsToken(protocol, arm))
}
