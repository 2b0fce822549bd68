package drive

import (
	"slices"

	"wirecost/internal/server"
	"wirecost/internal/server/host"
)

// shareCore puts the driver and all that it has started on one core, or lets them go again. On one core a call is
// only the work in it: no core has to be woken, and no cache is cold. A server that is out of reach would have a core
// to itself while the others shared the driver's, so a window with one goes without.
func (r *Round) shareCore(wanted bool, indexes []int) {
	wanted = wanted && r.Await == nil &&
		!slices.ContainsFunc(indexes, func(i int) bool { return r.arms[i].Server.Process == nil })
	if wanted == (r.leaveCore != nil) {
		return
	}
	if wanted {
		r.leaveCore = server.ShareCore()
	} else {
		r.leaveCore()
		r.leaveCore = nil
	}
	for _, arm := range r.arms {
		for _, process := range arm.Server.Processes() {
			_, _ = process.Read(host.Query{CoresChanged: true}) // a lost server shows in the window
		}
		arm.ClientCPU() // which tells a client process the same
	}
}
