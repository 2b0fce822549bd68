package wire

import (
	"net"
	"time"

	"golang.org/x/sys/windows"
)

// mayHaveInput cannot ask without waiting here, so it suspects only a
// connection that has been idle for as long as a short keep-alive timeout.
func mayHaveInput(_ net.Conn, idle time.Duration) bool { return idle > 2*time.Second }

var localLimits = []error{windows.WSAEMFILE, windows.WSAEADDRINUSE, windows.WSAENOBUFS}
