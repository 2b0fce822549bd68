package arms

// OpCounter is a Link that can tell the traffic of overlapping operations apart. The harness's links are.
type OpCounter interface {
	// CountFor says that one message on pipes, which is reported to Count as well, belongs to an operation.
	CountFor(op *Op, traffic Traffic)
}

// CountFor tells a link which operation a message on pipes belongs to. Without
// that, the calls of a script or a mix are made once more, alone, to count them.
func CountFor(link Link, op *Op, traffic Traffic) {
	if counter, ok := link.(OpCounter); ok {
		counter.CountFor(op, traffic)
	}
}
