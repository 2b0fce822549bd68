package plan

import "slices"

// HasClientProcess reports whether the arm's client is a process of its own, with the arm's SDK in it.
func (a Arm) HasClientProcess() bool {
	return a.Client == SDKClient && a.Server().BuiltIn() && (a.Runtime != "" || a.SDK != "" || a.ClientProcess)
}

// alignClients gives every official Go client a process of its own if one of them needs it.
// Such a client goes through a relay, whose time must be on both sides of a comparison.
func alignClients(list []Arm) {
	inGo := func(arm Arm) bool { return arm.Client == SDKClient && arm.Server().Runtime == Go }
	needed := slices.ContainsFunc(list, func(arm Arm) bool { return inGo(arm) && arm.SDK != "" })
	for i := range list {
		list[i].ClientProcess = needed && inGo(list[i])
	}
}
