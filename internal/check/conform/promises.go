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

func promise(id, title, section string, level probe.Level, remedy string) probe.Promise {
	return probe.Promise{ID: id, Title: title, Section: section, Level: level, DefaultRemedy: remedy,
		Detail: details[id]}
}

// CardID is the id of the one promise that needs no more of an agent than its card.
const CardID = "a2a-01"

var (
	cardPromise = promise(CardID, "A complete card is at the well-known path", "4.4.1, 8.1, 8.2", probe.Must,
		"Serve a complete card at "+message.CardPath+", and give the arm the address above it or the card's own.")
	answersPromise = promise("a2a-02", "Every interface in the card answers", "8.3.1", probe.Must,
		"Serve the interface at that address, or take it out of the card.")
	restartPromise = promise("a2a-restart", "Tasks survive a restart", "", probe.Unspecified,
		"Give the server a task store on disk or in a database.")
)

var items = []item{
	{run: (*peer).credentials, Promise: promise("a2a-03", "Declared credentials are enforced", "7.4", probe.Must,
		"Declaring a scheme enforces nothing: check credentials before the SDK's handler, "+
			"on every binding and operation.")},
	{run: (*peer).extendedCard, Promise: promise("a2a-04", "The extended card needs authentication", "13.3", probe.Must,
		"Serve the extended card to authenticated callers alone, or declare none.")},
	{run: (*peer).states,
		Promise: promise("a2a-05", "States move submitted, working, completed", "3.1.3, 3.2.2", probe.Must,
			"Store each state before it is sent. Wait for the task's end unless the client says not to.")},
	{run: (*peer).question, Promise: promise("a2a-06", "Input-required resumes on the same task", "3.4.3", probe.Must,
		"Continue the stored task when a message names its taskId.")},
	{run: (*peer).cancel,
		Promise: promise("a2a-07", "Cancel works; a finished task refuses it", "3.1.5, 5.4", probe.Must,
			"Publish the canceled state from the executor, and answer TaskNotCancelableError for a finished task.")},
	{run: (*peer).fetchAndList,
		Promise: promise("a2a-08", "Tasks can be fetched and listed in pages", "3.1.3, 3.1.4", probe.Must,
			"Use a task store that filters by context, pages by cursor and puts the newest first.")},
	{run: (*peer).stream,
		Promise: promise("a2a-09", "A stream opens with the task and ends in a final state", "3.1.2, 9.4.2, 11.7",
			probe.Must,
			"Publish the task first and a final state last, then close the stream.")},
	{run: (*peer).push, Promise: promise("a2a-10", "Push is delivered", "3.1.7, 4.3.3", probe.Must,
		"Wire a push store and a sender that passes on the webhook's credentials. "+
			"A sender may drop private addresses: then allow this one, or set callback_url.")},
	{run: (*peer).sameWork, Promise: promise("a2a-11", "Every binding does the same work", "5.1", probe.Must,
		"Put one request handler and one task store behind all bindings.")},
	{run: (*peer).errorCodes,
		Promise: promise("a2a-12", "Errors use the standard codes", "3.3.2, 5.4, 10.6, 11.6", probe.Must,
			"Map errors by the table in section 5.4; until then, clients cannot rely on the code.")},
	{run: (*peer).missingVersion, only10: true,
		Promise: promise("a2a-version-missing", "No A2A-Version means 0.3", "3.6.2", probe.Must,
			"Treat a request without the header as 0.3: hand it to a 0.3 handler, or refuse that version.")},
	{run: (*peer).unknownVersion, only10: true,
		Promise: promise("a2a-version-unknown", "An unknown A2A-Version is refused", "3.6.2", probe.Must,
			"Answer VersionNotSupportedError for a version that the interface does not speak.")},
	{run: (*peer).history, only10: true,
		Promise: promise("a2a-history", "History length is honoured", "3.2.2, 3.2.4", probe.Must,
			"Trim the history in a wrapper around the SDK's handler; until then, "+
				"each payload comes back in the reply.")},
	{run: (*peer).failedPush, Promise: promise("a2a-push-failure", "A failed push is visible", "", probe.Unspecified,
		"Let clients poll as well, and retry or record failed deliveries in the sender.")},
}

// Promises lists all that this package tests.
func Promises() []probe.Promise {
	all := []probe.Promise{cardPromise, answersPromise}
	for _, item := range items {
		all = append(all, item.Promise)
	}
	return append(all, restartPromise)
}
