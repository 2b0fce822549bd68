package arms

// Action is what one step of a script does.
type Action string

// The harness does the first five for every protocol. The last three are for a
// protocol that declares them in Protocol.OfferAction.
const (
	ActionStart   Action = "start"   // start a new server process
	ActionConnect Action = "connect" // discovery or handshake
	ActionPause   Action = "pause"
	ActionClose   Action = "close"
	ActionCall    Action = "call"
	ActionList    Action = "list"   // list what the server offers
	ActionRead    Action = "read"   // read a resource
	ActionPrompt  Action = "prompt" // get a prompt
)
