// Package conform holds the probes of the A2A specification. Sections are those of version 1.0.
//
// Run fetches the card and sends one ordinary message to each interface in it. Every other probe then runs on each
// interface that answered, and the worst outcome among them is the verdict on its promise.
package conform

import (
	"slices"
	"strings"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

// item is a promise with its probe, which runs on each live interface that it applies to.
type item struct {
	probe.Promise
	run func(*peer) probe.Outcome
	// only10 leaves out the interfaces of 0.3, which makes no such promise.
	only10 bool
}

func promise(id, title, section string, level probe.Level, mend string) probe.Promise {
	return probe.Promise{ID: id, Title: title, Section: section, Level: level, Mend: mend}
}

var (
	cardPromise = promise("a2a-01", "The card is at the well-known path", "8.1, 8.2", probe.Must,
		"Serve a complete card at "+message.CardPath+", and give the arm the address above it.")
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
			"Store each state before it is sent, never step back, and let a blocking call wait for the end.")},
	{run: (*peer).question, Promise: promise("a2a-06", "Input-required resumes on the same task", "3.4.3", probe.Must,
		"Continue the stored task when a message names its taskId.")},
	{run: (*peer).cancel,
		Promise: promise("a2a-07", "Cancel works; a finished task refuses it", "3.1.5, 5.4", probe.Must,
			"Publish the canceled state from the executor, and answer TaskNotCancelableError for a finished task.")},
	{run: (*peer).fetchAndList,
		Promise: promise("a2a-08", "Tasks can be fetched and listed in pages", "3.1.3, 3.1.4", probe.Must,
			"Use a task store that filters by context, pages by cursor and puts the newest first.")},
	{run: (*peer).stream,
		Promise: promise("a2a-09", "A stream opens with the task and ends in a final state", "3.1.2", probe.Must,
			"Publish the task first and a final state last, then close the stream.")},
	{run: (*peer).push, Promise: promise("a2a-10", "Push is delivered", "3.1.7, 4.3.3", probe.Must,
		"Wire a push store and a sender that passes on the webhook's credentials. "+
			"A sender may drop private addresses: then allow this one, or set callback_url.")},
	{run: (*peer).sameWork, Promise: promise("a2a-11", "Every binding does the same work", "5.1", probe.Must,
		"Put one request handler and one task store behind all bindings.")},
	{run: (*peer).errorCodes, Promise: promise("a2a-12", "Errors use the standard codes", "3.3.2, 5.4", probe.Must,
		"Map errors by the table in section 5.4; until then, clients cannot rely on the code.")},
	{run: (*peer).missingVersion, only10: true,
		Promise: promise("a2a-version-missing", "No A2A-Version means 0.3", "3.6.2", probe.Must,
			"Treat a request without the header as 0.3: hand it to a 0.3 handler, or refuse it.")},
	{run: (*peer).unknownVersion, only10: true,
		Promise: promise("a2a-version-unknown", "An unknown A2A-Version is refused", "3.6.2", probe.Must,
			"Answer VersionNotSupportedError for a version that the interface does not speak.")},
	{run: (*peer).history, only10: true,
		Promise: promise("a2a-history", "History length is honoured", "3.2.4", probe.Should,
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

// suite is what the probes of one agent share.
type suite struct {
	*probe.Subject
	card  *agent.Card
	peers []*peer
	hooks *webhooks
}

// peer is one interface under test.
type peer struct {
	*suite
	agent.Interface
	// first is the reply to the first ordinary message.
	first *message.Event
	// blocked, if it has a verdict, says why no ordinary message gets through.
	blocked probe.Outcome
	// locked is set if that is for want of a credential.
	locked bool
}

// Run tests every promise. Its error means that there was no server to test.
func Run(s *probe.Subject) ([]probe.Check, error) {
	v := &suite{Subject: s}
	defer func() { v.hooks.close() }()
	var err error
	card := s.Observe("card", func() probe.Outcome {
		switch v.card, err = agent.FetchCard(s); {
		case err != nil:
			return probe.Broke("fetching the card", err)
		case strings.HasSuffix(s.Server.URL.Path, ".json") && !strings.HasSuffix(s.Server.URL.Path, message.CardPath):
			return probe.Conditional.Because("the card is at the address that the arm names; " +
				"the well-known path was not tried")
		}
		return probe.Holds.Because("a card with a name, capabilities, skills and interfaces")
	})
	if err := s.Unreachable(err); err != nil {
		return nil, err
	}
	checks := []probe.Check{s.Conclude(cardPromise, card)}
	if v.card != nil {
		for _, listed := range v.card.Interfaces(s) {
			v.peers = append(v.peers, &peer{suite: v, Interface: listed, first: &message.Event{}})
		}
	}

	checks = append(checks, v.each(answersPromise, v.peers, (*peer).answers))
	for _, item := range items {
		if s.Wants(item.Promise) {
			checks = append(checks, v.test(item))
		}
	}
	if s.Wants(restartPromise) {
		checks = append(checks, v.restart())
	}
	// The others rest on the first two, so those always run.
	return slices.DeleteFunc(checks, func(check probe.Check) bool { return !s.Wants(check.Promise) }), nil
}

func (v *suite) test(item item) probe.Check {
	var peers []*peer
	for _, p := range v.peers {
		if !item.only10 || p.Version != message.V03 {
			peers = append(peers, p)
		}
	}
	// These two test the refusal of callers, so they run even without a valid credential.
	aboutCredentials := item.ID == "a2a-03" || item.ID == "a2a-04"
	return v.each(item.Promise, peers, func(p *peer) probe.Outcome {
		if p.blocked.Verdict != "" && (!p.locked || !aboutCredentials) {
			return p.blocked
		}
		return item.run(p)
	})
}

func (v *suite) each(promise probe.Promise, peers []*peer, run func(*peer) probe.Outcome) probe.Check {
	var findings []probe.Finding
	for _, p := range peers {
		findings = append(findings, v.Observe(p.Name, func() probe.Outcome { return run(p) }))
	}
	if findings == nil {
		outcome := probe.Untested.Because("the card lists no interface that this applies to")
		if v.card == nil {
			outcome = probe.Untested.Because("there is no card to go by").Advise("See a2a-01.")
		}
		findings = []probe.Finding{{Interface: "card", Outcome: outcome}}
	}
	return v.Conclude(promise, findings...)
}

// worst returns the first of the gravest outcomes, or else fine.
func worst(fine probe.Outcome, outcomes ...probe.Outcome) probe.Outcome {
	for _, verdict := range []probe.Verdict{probe.Fails, probe.Untested, probe.Conditional} {
		for _, outcome := range outcomes {
			if outcome.Verdict == verdict {
				return outcome
			}
		}
	}
	return fine
}
