//go:build !linux

package server

import (
	"os"
	"time"
)

// hasUnread is false where the writer of a pipe cannot tell. A program's loading then counts toward its handshake.
func hasUnread(*os.File) bool { return false }

func nap(length time.Duration) { time.Sleep(length) }
