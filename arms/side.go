package arms

// SideLinker is a Link that can count some traffic apart. The harness's links are.
type SideLinker interface {
	// Side returns the same side link on every call.
	Side() Link
}

// Side returns a link for traffic that belongs to no operation: a standing
// stream, answers to a server's pings, cancellations and the renewal of a session.
// It shares the link's headers, cookies, TLS and delay, and has connections of
// its own. Give each request an Op of its own, so that no operation's clock moves.
//
// On pipes, write to the first link's Pipes and report the message to the side
// link's Count. That moves the message and its line feed out of the first link's count.
func Side(link Link) Link {
	if linker, ok := link.(SideLinker); ok {
		return linker.Side()
	}
	return link
}
