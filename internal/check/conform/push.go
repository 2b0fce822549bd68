package conform

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"wirecost/arms/a2a/message"
	"wirecost/internal/check/agent"
	"wirecost/internal/check/probe"
)

// withWebhook runs an ordinary task with a webhook that answers status, and
// hands the finished task to judge.
func (p *peer) withWebhook(status int, judge func(*message.Event, *webhook) probe.Outcome) probe.Outcome {
	const reachable = "Give the arm a callback_listen and a callback_url that the server can reach."
	switch {
	case !p.card.Capabilities.Push:
		return probe.Untested.Because("the card does not offer push notifications")
	case p.first.Kind != message.Task:
		return noTasks
	case !p.Local() && p.Arm.CallbackURL == "" && p.Arm.CallbackListen == "":
		// Told of a loopback address, that server would post to its own machine.
		return probe.Untested.Because("a server on another machine cannot reach a webhook on loopback").
			Advise(reachable)
	}
	var err error
	if p.hooks == nil {
		if p.hooks, err = listen(p.Arm); err != nil {
			return probe.Untested.Because("cannot listen for callbacks: %v", err).Advise(reachable)
		}
	}
	hook := p.hooks.open(status)
	p.Conceal(hook.Token)
	task, err := p.Send(message.Request{AtOnce: true, Hook: &hook.Webhook})
	refusal := probe.Refused(err)
	unsupported := refusal != nil && refusal.Reason == message.PushNotSupported.Reason
	if agent.HasOwnCode(err) || p.refusesInput(err) && !unsupported {
		return probe.Untested.Because("the agent refuses this webhook with %v, as it may a private address", refusal).
			Advise(reachable)
	}
	if err == nil && task.Kind == message.Task {
		task, err = p.Follow(task, (*message.Event).AtRest)
	}
	switch {
	case err != nil:
		return p.broke("a task with a webhook", err)
	case task.Kind != message.Task:
		return noTasks
	case !task.AtRest():
		return tooSlow
	}
	return judge(task, hook)
}

func (p *peer) push() probe.Outcome {
	return p.withWebhook(http.StatusNoContent, func(task *message.Event, hook *webhook) probe.Outcome {
		var posts []post
		var final *message.Event
		var shown post
		p.Await(func() bool {
			posts = hook.received()
			return slices.ContainsFunc(posts, func(candidate post) bool {
				shown = candidate
				final, _ = agent.ReadEvent([]byte(candidate.body)) // what is unreadable has no state
				return final.ID == task.ID && final.AtRest()
			})
		})
		if len(posts) == 0 {
			return probe.Fails.Because("the webhook is accepted, the task ends, and nothing is posted")
		}
		p.Record(hook.evidence(shown))
		scheme, credential, _ := strings.Cut(shown.authorization, " ")
		switch {
		case final.ID != task.ID || !final.AtRest():
			return p.failsIn10("no post tells of the task's end in a readable form")
		case !strings.EqualFold(scheme, "Bearer") || credential != hook.Token:
			return p.failsIn10("the posts lack the Authorization that the webhook was registered with")
		case p.Version == message.V10 && final.IsV03JSON:
			return probe.Fails.Because("the posts are in the form of 0.3")
		case p.Version == message.V10 && p.CheckForm(final, true) != nil:
			return probe.Fails.Because("the last post is %v", p.CheckForm(final, true))
		case p.IsV03JSON() && !final.IsV03JSON:
			return probe.Conditional.Because("the posts arrive, but in the form of 1.0").
				Advise("Let a 0.3 client's webhook read 1.0 events, or take a post only as a cue to fetch the task.")
		}
		return probe.Holds.Because("the task's end is posted, with the webhook's credentials")
	})
}

// retryWait is how long a sender gets to try again or to note its failure.
const retryWait = 250 * time.Millisecond

var aboutDelivery = regexp.MustCompile(`(?i)webhook|push|notif|deliver`)

func (p *peer) failedPush() probe.Outcome {
	return p.withWebhook(http.StatusServiceUnavailable, func(task *message.Event, hook *webhook) probe.Outcome {
		if !p.Await(func() bool { return len(hook.received()) > 0 }) {
			return probe.Untested.Because("nothing is posted, so no post could be refused").Advise("See a2a-10.")
		}
		p.Pause(retryWait)
		posts := hook.received()
		p.Record(hook.evidence(posts[len(posts)-1]))
		task, err := p.Get(task.ID, nil)
		if err != nil {
			return p.broke("fetching the task", err)
		}
		tells := func(task *message.Event) bool {
			details := task.Details()
			return aboutDelivery.Match(slices.Concat(details.Status.Message, details.Metadata))
		}
		switch {
		case tells(task) && !tells(p.first):
			return probe.Holds.Because("the task tells of the failed delivery")
		case p.first.AtRest() && task.State() != p.first.State():
			return probe.Conditional.Because("it shows only in that the task is %s", task.State())
		case len(slices.Compact(slices.Clone(posts))) < len(posts):
			return probe.Conditional.Because("a refused post is tried again, but the task does not tell of it")
		}
		return probe.Fails.Because("the webhook refuses every post, and the task does not tell of it")
	})
}
