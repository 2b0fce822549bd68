package check

import (
	"cmp"
	"strings"

	"wirecost/internal/check/probe"
)

// Arm says which server was checked, without its secrets.
type Arm struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	// URL or Command is set for someone else's server.
	URL     string   `json:"url,omitempty"`
	Command []string `json:"command,omitempty"`
	// These three are for a built-in server. Runtime is its language with the version, and SDK its SDK's version.
	Runtime string `json:"runtime,omitempty"`
	SDKName string `json:"sdk_name,omitempty"`
	SDK     string `json:"sdk,omitempty"`
	// Options are the protocol's options that are not at their defaults, each as key=value.
	Options []string `json:"options,omitempty"`
}

func armOf(subject *probe.Subject) Arm {
	spec, server, protocol := subject.Arm.Redacted(), subject.Server, subject.Protocol()
	return Arm{
		Name: subject.Arm.Name, Protocol: spec.Protocol, URL: spec.URL, Command: spec.Command,
		Runtime: cmp.Or(server.Runtime, strings.Replace(server.Go, "go", "go ", 1)),
		SDKName: server.SDK, SDK: server.SDKVersion, Options: spec.UnusualOptions(protocol),
	}
}
