package measure

// Transcript is the traffic of the setup and of one job, without secrets.
type Transcript struct {
	Setup, Turns []Turn
	SetupCounts  Setup
	Counts       Counts
	Result       string
	// Second says that an earlier operation, which is not shown, opened the connection.
	Second bool
	// Failure says why the result was not the right one.
	Failure error
	// SetupFailure says why there was no operation. Setup then holds the exchange up to it.
	SetupFailure    error
	Warnings, Notes []string
}

// Turn is all that one side sent before the other side sent anything.
type Turn struct {
	// Outgoing is set for what the driver sent, and Callback on a connection that the server opened.
	Outgoing, Callback bool
	// Side is set for traffic that is counted apart.
	Side bool
	// Control is set for HTTP/2 frames that only keep the connection going.
	Control bool
	Size    int
	// Text is the bytes themselves or, for HTTP/2, a description of each frame.
	Text string
}
