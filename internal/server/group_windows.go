package server

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup ends the leader alone; a supervisor has ended its tree by then.
func killGroup(leader *os.Process) { _ = leader.Kill() }
