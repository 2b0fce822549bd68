package store

import "time"

// Survey marks a run of bench survey. In such a run each arm is one server of an MCP
// client's file, and a part is one pass over the script start, connect, list, close.
// A server that could not be measured at all has a skipped cell, with the reason.
type Survey struct {
	// Config is the file as it was typed.
	Config string `json:"config"`
	// Disabled names the entries that the file turns off.
	Disabled []string `json:"disabled,omitempty"`
	// FirstStarts has, by arm, how long the start before the first round took. That one may
	// download a package or fill a cache, and is in no figure.
	FirstStarts map[string]time.Duration `json:"first_starts_ns,omitempty"`
}

// Inventory is what one pass of a survey found out about a server.
type Inventory struct {
	// Start lasts from launching the process to the end of the Handshake, and is zero for a url.
	Start     time.Duration `json:"start_ns,omitempty"`
	Handshake time.Duration `json:"handshake_ns,omitempty"`
	List      time.Duration `json:"list_ns"`
	// Memory is what the server's processes held after the listing, or zero if it is not known.
	Memory int64 `json:"memory_bytes,omitempty"`

	// Instructions is the tokens of the server's instructions, and Names those of the names in Tools.
	// Older runs lack both.
	Instructions *int `json:"instruction_tokens,omitempty"`
	Names        int  `json:"name_tokens,omitempty"`
	// Tools has those that a model is given, in the server's order.
	Tools     []ToolCost `json:"tools"`
	ListBytes int        `json:"list_bytes"`
	// Resources and Prompts are nil if the server declares them and did not list them.
	Resources *int `json:"resources"`
	Prompts   *int `json:"prompts"`
	// Example is a call that the report can suggest, or nil.
	Example *ExampleCall `json:"example,omitempty"`
}

// ToolCost is what one tool's definition takes of a model's context.
type ToolCost struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// ExampleCall is a tool with arguments that fit its schema.
type ExampleCall struct {
	Tool   string `json:"tool"`
	Input  string `json:"input"`
	Doubts Doubts `json:"doubts,omitempty"`
	// SignsIn says that the call needs auth: oauth.
	SignsIn bool `json:"signs_in,omitempty"`
}

// Doubts is a set of reasons against suggesting a call. A graver reason has a higher bit.
type Doubts int

// The doubts.
const (
	MadeUpInput    Doubts = 1 << iota // its schema gives no value for a required argument
	MayWrite                          // its server does not say that it only reads
	NamedOtherwise                    // and neither does its name
)

// Tokens returns the tokens of the whole list.
func (i *Inventory) Tokens() (total int) {
	for _, tool := range i.Tools {
		total += tool.Tokens
	}
	return total
}

// ContextTokens returns the tokens of the instructions and the list, or nil for a run that did not count the former.
func (i *Inventory) ContextTokens() *int {
	if i.Instructions == nil {
		return nil
	}
	return new(*i.Instructions + i.Tokens())
}
