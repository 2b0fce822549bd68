package conform

import (
	"wirecost/arms/a2a/message"
	"wirecost/internal/check/probe"
)

// item is a promise with its probe, which runs on each live interface that it applies to.
type item struct {
	probe.Promise
	run func(*peer) probe.Outcome
	// only10 leaves out the interfaces of 0.3, which makes no such promise.
	only10 bool
}

var (
	cardPromise = probe.Promise{
		ID: "a2a-01", Title: "A complete card is at the well-known path",
		Section: "4.4.1, 8.1, 8.2", Level: probe.Must, CardOnly: true,
		DefaultRemedy: "Serve a complete card at " + message.CardPath + ", and give the arm the address above it or " +
			"the card's own.",
		Detail: "No card fails, and so does a missing required field of the card, a skill or an interface. A card at " +
			"agent.json or at the arm's own address is conditional, and so are empty skills or modes. A redirect is " +
			"allowed.",
	}
	answersPromise = probe.Promise{
		ID: "a2a-02", Title: "Every interface in the card answers", Section: "8.3.1", Level: probe.Must,
		DefaultRemedy: "Serve the interface at that address, or take it out of the card.",
		Detail: "An event in another version's form fails, and so does a message or an artifact without its id. A " +
			"required extension and a missing contextId are allowed.",
	}
	restartPromise = probe.Promise{
		ID: "a2a-restart", Title: "Tasks survive a restart", Level: probe.Unspecified,
		DefaultRemedy: "Give the server a task store on disk or in a database.",
	}
)

var items = []item{
	{run: (*peer).credentials, Promise: probe.Promise{
		ID: "a2a-03", Title: "Declared credentials are enforced", Section: "7.4", Level: probe.Must,
		DefaultRemedy: "Declaring a scheme enforces nothing: check credentials before the SDK's handler, on every " +
			"binding and operation.",
		Detail: "This tries no credential, a wrong one for each kind of scheme, and the arm's own. Serving an " +
			"outsider fails. A refusal may have a JSON-RPC code of the agent's own. No OAuth2 flow is run, and what " +
			"one user sees of another's tasks is not tested.",
	}},
	{run: (*peer).extendedCard, Promise: probe.Promise{
		ID: "a2a-04", Title: "The extended card needs authentication", Section: "13.3", Level: probe.Must,
		DefaultRemedy: "Serve the extended card to authenticated callers alone, or declare none.",
		Detail:        "Serving an outsider fails. A refusal may have a JSON-RPC code of the agent's own.",
	}},
	{run: (*peer).states, Promise: probe.Promise{
		ID: "a2a-05", Title: "States move submitted, working, completed", Section: "3.1.3, 3.2.2", Level: probe.Must,
		DefaultRemedy: "Store each state before it is sent. Wait for the task's end unless the client says not to.",
		Detail: "Waiting despite returnImmediately fails, and so does not waiting without it; on 0.3 these are " +
			"conditional. The state unknown of 0.3 is allowed. An agent may drop a finished task, which leaves the " +
			"checks that need one untested.",
	}},
	{run: (*peer).question, Promise: probe.Promise{
		ID: "a2a-06", Title: "Input-required resumes on the same task", Section: "3.4.3", Level: probe.Must,
		DefaultRemedy: "Continue the stored task when a message names its taskId.",
		Detail:        "The agent may reply to the answer with a message.",
	}},
	{run: (*peer).cancel, Promise: probe.Promise{
		ID: "a2a-07", Title: "Cancel works; a finished task refuses it", Section: "3.1.5, 5.4", Level: probe.Must,
		DefaultRemedy: "Publish the canceled state from the executor, and answer TaskNotCancelableError for a " +
			"finished task.",
		Detail: "Cancelling a finished task must not succeed. A cancellation that is declined or only tried is " +
			"conditional.",
	}},
	{run: (*peer).fetchAndList, Promise: probe.Promise{
		ID: "a2a-08", Title: "Tasks can be fetched and listed in pages", Section: "3.1.3, 3.1.4", Level: probe.Must,
		DefaultRemedy: "Use a task store that filters by context, pages by cursor and puts the newest first.",
		Detail: "A page without nextPageToken, or in the wrong order, fails. Missing timestamps and an empty last " +
			"page are allowed. An agent without contexts is conditional, and its list is not read.",
	}},
	{run: (*peer).stream, Promise: probe.Promise{
		ID: "a2a-09", Title: "A stream opens with the task and ends in a final state",
		Section: "3.1.2, 9.4.2, 11.7", Level: probe.Must,
		DefaultRemedy: "Publish the task first and a final state last, then close the stream.",
		Detail: "Plain JSON in place of a stream fails. So does a stream that does not open with the task, has a " +
			"message inside, or stays open; on 0.3 these three are conditional. The last event may repeat the task.",
	}},
	{run: (*peer).push, Promise: probe.Promise{
		ID: "a2a-10", Title: "Push is delivered", Section: "3.1.7, 4.3.3", Level: probe.Must,
		DefaultRemedy: "Wire a push store and a sender that passes on the webhook's credentials. A sender may drop " +
			"private addresses: then allow this one, or set callback_url.",
		Detail: "No post fails. So does a post without the webhook's Authorization, or in another form; on 0.3 these " +
			"two are conditional. The agent may test the webhook first, or refuse it.",
	}},
	{run: (*peer).sameWork, Promise: probe.Promise{
		ID: "a2a-11", Title: "Every binding does the same work", Section: "5.1", Level: probe.Must,
		DefaultRemedy: "Put one request handler and one task store behind all bindings.",
	}},
	{run: (*peer).errorCodes, Promise: probe.Promise{
		ID: "a2a-12", Title: "Errors use the standard codes", Section: "3.3.2, 5.4, 10.6, 11.6", Level: probe.Must,
		DefaultRemedy: "Map errors by the table in section 5.4; until then, clients cannot rely on the code.",
		Detail: "The table of 1.0.0 (409, 415, UNIMPLEMENTED) and that of 1.0.1 are both allowed. Another code " +
			"fails, and so does a missing ErrorInfo over REST or gRPC. On 0.3, any REST or gRPC code is conditional.",
	}},
	{run: (*peer).missingVersion, only10: true, Promise: probe.Promise{
		ID: "a2a-version-missing", Title: "No A2A-Version means 0.3", Section: "3.6.2", Level: probe.Must,
		DefaultRemedy: "Treat a request without the header as 0.3: hand it to a 0.3 handler, or refuse that version.",
		Detail: "Serving 0.3 holds, and so does VersionNotSupportedError. Serving 1.0 fails, and so does any other " +
			"error.",
	}},
	{run: (*peer).unknownVersion, only10: true, Promise: probe.Promise{
		ID: "a2a-version-unknown", Title: "An unknown A2A-Version is refused", Section: "3.6.2", Level: probe.Must,
		DefaultRemedy: "Answer VersionNotSupportedError for a version that the interface does not speak.",
	}},
	{run: (*peer).history, only10: true, Promise: probe.Promise{
		ID: "a2a-history", Title: "History length is honoured", Section: "3.2.2, 3.2.4", Level: probe.Must,
		DefaultRemedy: "Trim the history in a wrapper around the SDK's handler; until then, each payload comes back " +
			"in the reply.",
	}},
	{run: (*peer).failedPush, Promise: probe.Promise{
		ID: "a2a-push-failure", Title: "A failed push is visible", Level: probe.Unspecified,
		DefaultRemedy: "Let clients poll as well, and retry or record failed deliveries in the sender.",
	}},
}

// Promises lists all that this package tests.
func Promises() []probe.Promise {
	all := []probe.Promise{cardPromise, answersPromise}
	for _, item := range items {
		all = append(all, item.Promise)
	}
	return append(all, restartPromise)
}
