package http

import (
	"strings"

	"wirecost/arms"
	"wirecost/arms/http/server"
)

// Protocol describes the arm.
var Protocol = &arms.Protocol{
	Name: "http",
	Options: []arms.Option{{
		Key: "stack", Values: []string{"sdk", "stdlib"}, ServerOnly: true,
		Help: "In Python, serve on the SDKs' HTTP stack or on the standard library's. Default: sdk.",
	}},
	Resolve: resolve,
	Offer:   offer,
	Serve:   server.Serve,
	Connect: connect,
}

func checkMethod(name string) error {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		const reason = "a method's name cannot hold quotes, backslashes or control characters"
		return &arms.OptionError{Key: "call", Reason: reason}
	}
	return nil
}

func resolve(config arms.Config) (arms.Options, error) {
	if err := checkMethod(config.Call); err != nil {
		return nil, err
	}
	// The default stays unset, since the other runtimes have nothing to choose.
	switch {
	case config.Options["stack"] != "stdlib":
		return nil, nil
	case config.Runtime != "python":
		return nil, &arms.OptionError{Key: "stack", Reason: "this is a choice for runtime: python; " +
			"in the other runtimes the bare server is always on the SDKs' stack"}
	}
	return config.Options, nil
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
