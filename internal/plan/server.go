package plan

import "cmp"

// Server describes an arm's server by the three things that later stages ask
// about it. They are independent: someone else's server may have the work
// function, and the harness may start a server that it did not write.
type Server struct {
	// Origin says where the server comes from, and so who starts it.
	Origin Origin
	// Runtime is the language of a built-in server, and empty for any other.
	Runtime Runtime
	// HasWork says that the server is held to the work function's exact result.
	HasWork bool
}

// Origin says where a server comes from.
type Origin string

// The harness starts every server except one at a URL.
const (
	FromSource  Origin = "built-in" // from the source that bench carries
	FromCommand Origin = "command"  // the user's program, on this machine
	FromImage   Origin = "image"    // the user's container, on a cluster
	AtURL       Origin = "url"      // already running
)

// Server describes the arm's server.
func (a Arm) Server() Server {
	server := Server{HasWork: a.Call == "" && a.Input == nil && a.Expect == ""}
	switch {
	case a.Image != "":
		server.Origin = FromImage
	case a.URL != "":
		server.Origin = AtURL
	case len(a.Command) > 0:
		server.Origin = FromCommand
	default:
		server.Origin, server.Runtime = FromSource, cmp.Or(a.Runtime, Go)
	}
	return server
}

// BuiltIn reports whether this project wrote the server, in whichever runtime.
func (s Server) BuiltIn() bool { return s.Origin == FromSource }
