package plan

import "slices"

// HasClientProcess reports whether the arm's client is a process of its own, with the arm's SDK in it.
func (a Arm) HasClientProcess() bool {
	return a.Client == SDKClient && a.Language() != nil && (!a.Language().InBench || a.SDK != "" || a.ClientProcess)
}

// alignClients gives every official Go client a process of its own if one of them needs it.
// Such a client goes through a relay, whose time must be on both sides of a comparison.
func alignClients(list []Arm) {
	inBench := func(arm Arm) bool { return arm.Client == SDKClient && arm.Language() != nil && arm.Language().InBench }
	needed := slices.ContainsFunc(list, func(arm Arm) bool { return inBench(arm) && arm.SDK != "" })
	for i := range list {
		list[i].ClientProcess = needed && inBench(list[i])
	}
}
