package runtimes

import (
	"slices"

	"wirecost/arms"
)

// Setting is one choice in which a tuned server differs from the one that an SDK's quick start gives. The arm key
// setup stands for all of a library's settings at once, and the plan anatomy changes them one at a time.
type Setting struct {
	Protocol string
	// Library is empty for the protocol's official SDK.
	Library string
	// When, if set, limits the row to some arms, by their SDK or by an option that is not itself a setting. It is
	// asked both before and after the options get their defaults, and must answer alike.
	When func(arms.Config) bool

	// Key is one of the protocol's options, and QuickStart and Tuned are its values. They are the same where a
	// library offers the choice, and its quick start is the cheapest already.
	Key, QuickStart, Tuned string
	// Former is how the server was set up in runs that were stored before there was this key, if there are any.
	Former string

	// Code is the line that a user would write to get the tuned value.
	Code string
	// OwnPart names what the user must write for that line, such as "the store". It is empty if the SDK has it all.
	OwnPart string
}

// Settings holds a runtime's settings, in the order in which anatomy changes them.
type Settings []Setting

// For returns the settings of one server. Of several rows for a key, the first that fits counts.
func (all Settings) For(config arms.Config) (own Settings) {
	for _, s := range all {
		if s.Protocol == config.Protocol && s.Library == config.Library && (s.When == nil || s.When(config)) &&
			own.Find(s.Key) == nil {
			own = append(own, s)
		}
	}
	return own
}

// Find returns the first setting of a key, or nil.
func (all Settings) Find(key string) *Setting {
	if i := slices.IndexFunc(all, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return &all[i]
	}
	return nil
}
