package drive

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/version"
	"wirecost/internal/store"
)

// NewHeader describes a run that is about to start on this machine. The
// command is the one that repeats it.
func NewHeader(protocols arms.Set, p *plan.Plan, command []string) store.Header {
	header := store.Header{
		Format:   store.Format,
		Tool:     version.Tool(),
		Started:  time.Now().UTC(),
		Command:  plan.RedactArgs(command),
		Seed:     p.Seed,
		Plan:     p.Redacted(),
		Machine:  ThisMachine(),
		Warnings: []string{},
	}
	header.UnusualOptions = map[string][]string{}
	header.Fingerprints = fingerprints(&header, p)
	for _, arm := range p.Arms {
		header.Servers = append(header.Servers, store.Server{Arm: arm.Name})
		if options := arm.UnusualOptions(protocols.Find(arm.Protocol)); options != nil {
			header.UnusualOptions[arm.Name] = options
		}
	}
	for i, condition := range p.Conditions {
		for _, arm := range p.Arms {
			offer := arm.Offer(protocols, condition)
			cell := store.Cell{Condition: i, Arm: arm.Name, Contract: offer.Contract, Skip: offer.Skip}
			header.Cells = append(header.Cells, cell)
		}
	}
	return header
}

// ThisMachine describes the driver's machine, without naming it. What the system does not tell stays empty.
func ThisMachine() store.Machine {
	machine := store.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Go: runtime.Version()}
	machine.Kernel, _ = host.KernelVersion()
	if processors, _ := cpu.Info(); len(processors) > 0 {
		machine.CPU = processors[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		machine.Memory = memory.Total
	}
	return machine
}

// updateHeader stores what only the running servers can tell. Once the run has
// a block, it checks instead that the servers are still the same.
func (r *Round) updateHeader() error {
	folder, header := r.Folder, &r.Folder.Header
	if r.variant != "" {
		return nil
	}
	for i, arm := range r.arms {
		if arm.idle && len(folder.Keys) > 0 {
			continue
		}
		if err := folder.SetServer(i, r.describe(arm)); err != nil {
			return err
		}
	}
	if len(folder.Keys) > 0 {
		return nil
	}
	for _, arm := range r.arms {
		for _, note := range arm.Notes() {
			if note = arm.spec.Name + ": " + note; !arm.spec.Control && !slices.Contains(header.Notes, note) {
				header.Notes = append(header.Notes, note)
			}
		}
		for _, warning := range arm.Warnings() {
			if warning = arm.spec.Name + ": " + warning; !slices.Contains(header.Warnings, warning) {
				header.Warnings = append(header.Warnings, warning)
			}
		}
	}
	_, local := r.Launcher.(server.ColdStarter)
	for i := range header.Cells {
		cell := &header.Cells[i]
		switch c := r.Plan.Conditions[cell.Condition]; {
		case cell.Skip != "":
		case c.Variant != "" && !local:
			cell.Skip = "a scenario's options need servers of their own, on the driver's machine"
		default:
			cell.Skip = r.lacks(i%len(r.arms), c.Mode)
		}
	}
	if err := r.checkTraffic(header); err != nil {
		return err
	}
	if folder.Complete() {
		return plan.Invalid(errors.New("no server can do any cell of this plan: " + header.Cells[0].Skip))
	}
	if err := r.sizeSlots(header); err != nil {
		return err
	}
	return folder.SaveHeader()
}

func (r *Round) describe(arm liveArm) store.Server {
	info := arm.Client.Info()
	server := store.Server{
		Arm: arm.spec.Name, Go: arm.Server.Go, RuntimeVersion: arm.Server.Runtime, Packages: arm.Server.Packages,
		SDK: arm.Server.SDK, SDKVersion: arm.Server.SDKVersion,
		SDKCommit: arm.Server.Checkout.Commit, SDKDirty: arm.Server.Checkout.Dirty,
		Content:  arm.Server.Checkout.Content,
		Revision: arm.Scrub(info.Revision), Transport: store.HTTP1,
	}
	if arm.Server.Pipes != nil {
		server.Transport = store.Pipes
	} else if arm.spec.HTTP == plan.HTTP2 || info.HTTP2 {
		server.Transport = store.HTTP2
	}
	return server
}
