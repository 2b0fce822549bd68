package drive

import (
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/version"
	"wirecost/internal/store"
)

// NewHeader describes a run that is about to start on this machine. The
// command is the one that repeats it.
func NewHeader(protocols arms.Set, p *plan.Plan, command []string) store.Header {
	header := store.Header{
		Tool:     version.Tool(),
		Started:  time.Now().UTC(),
		Command:  plan.RedactArgs(command),
		Seed:     p.Seed,
		Plan:     p.Redacted(),
		Machine:  ThisMachine(),
		Warnings: []string{},
	}
	for _, arm := range p.Arms {
		header.Servers = append(header.Servers, store.Server{Arm: arm.Name})
	}
	for i, condition := range p.Conditions {
		for _, arm := range p.Arms {
			offer := arm.Offer(protocols, condition)
			header.Cells = append(header.Cells, store.Cell{Condition: i, Arm: arm.Name, Contract: offer.Contract, Skip: offer.Skip})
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
