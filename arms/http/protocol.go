// Package http is the bare arm: JSON-RPC 2.0 over HTTP with no agent protocol.
// It has one call; polling, streaming and push are built by the application.
package http

import (
	"strings"

	"wirecost/arms"
	"wirecost/arms/http/server"
)

// Protocol describes the arm.
var Protocol = &arms.Protocol{
	Name:    "http",
	Resolve: resolve,
	Offer:   offer,
	Serve:   server.Serve,
	Connect: connect,
}

func resolve(config arms.Config) (arms.Options, error) {
	if strings.ContainsFunc(config.Call, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		const reason = "a method's name cannot hold quotes, backslashes or control characters"
		return nil, &arms.OptionError{Key: "call", Reason: reason}
	}
	return nil, nil
}

func offer(config arms.Config, use arms.Use) arms.Offer {
	switch {
	case use.Mode == arms.Blocking:
		return arms.Offer{Contract: arms.ByProtocol}
	case config.Call != "" || config.Input != nil:
		return arms.Offer{Skip: "JSON-RPC has only blocking calls, and this server has a method of its own"}
	}
	return arms.Offer{Contract: arms.ByApplication}
}
