package check

import (
	"cmp"
	"strings"

	"wirecost/arms"
	"wirecost/internal/check/probe"
	"wirecost/internal/plan"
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
	arm := Arm{
		Name: subject.Arm.Name, Protocol: spec.Protocol, URL: spec.URL, Command: spec.Command,
		Runtime: cmp.Or(server.Runtime, strings.Replace(server.Go, "go", "go ", 1)),
		SDKName: server.SDK, SDK: server.SDKVersion, Options: unusual(spec.Options, protocol.Options),
	}
	if protocol.SDK != nil && spec.Server().Runtime == plan.Go {
		arm.SDKName = protocol.SDK.Module
	}
	return arm
}

func unusual(chosen arms.Options, options []arms.Option) (settings []string) {
	for _, option := range options {
		if value := chosen[option.Key]; value != "" && (len(option.Values) == 0 || value != option.Values[0]) {
			settings = append(settings, option.Key+"="+value)
		}
	}
	return settings
}
