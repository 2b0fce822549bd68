package a2a

import (
	"cmp"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
)

var _ arms.StepClient = (*client)(nil)

// Check implements arms.StepClient. An agent has no tools, so a call's target is only its name.
func (c *client) Check(call *arms.Call) (warning string, err error) {
	config := c.configFor(call)
	return "", checkDataPart(config.Input, c.info.Revision)
}

// End implements arms.StepClient. A2A has no session, so nothing is sent.
func (c *client) End(*arms.Op) error { return c.Close() }

// configFor returns the config for an operation's call, which may be nil.
func (c *client) configFor(call *arms.Call) arms.Config {
	if call == nil {
		return c.config
	}
	config := c.config.With(call)
	if call.Input == nil {
		config.Input = c.config.Input
	}
	return config
}

// apply passes an event to its task, and notes where the operation's conversation stands. Each turn is a new
// task in the same context, unless the agent asks for input. With waits set, such a question ends the turn,
// and the next message goes to the same task.
func apply(op *arms.Op, task *message.TaskState, event *message.Event, waits bool) (arms.Update, error) {
	talk := op.Conversation
	if talk == nil {
		return task.Apply(event)
	}
	task.Turns = waits
	talk.ID = cmp.Or(talk.ID, event.ContextID)
	if talk.OpenJob = ""; waits && event.State() == arms.InputRequired {
		talk.OpenJob = event.ID
	}
	return task.Apply(event)
}
