package a2a

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wirecost/arms"
	"wirecost/arms/a2a/message"
)

func connect(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
	card, cardURL, err := fetchCard(op, link, config)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(card, config.Options)
	if err != nil {
		return nil, err
	}
	if err := contradiction(config, chosen.Version, chosen.Binding); err != nil {
		return nil, fmt.Errorf("the card leads to %s %s: %w", chosen.Binding, chosen.Version, err)
	}
	target, warning, err := locate(chosen, link.URL(), config.Options["follow"] == "yes")
	if err != nil {
		return nil, err
	}

	c := &client{info: describe(card, cardURL, chosen), config: config, pushed: map[string]*message.TaskState{}}
	if warning != "" {
		c.info.Warnings = []string{warning}
	}
	if config.Command && message.Port(target) != message.Port(link.URL()) {
		c.info.Notes = append(c.info.Notes, "the load goes to another port than {{port}}; if the command fixes that "+
			"port, a second copy of it, such as the control, sends its load to the first")
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(cardURL.Path, message.CardPath), message.OldCardPath)
	if prefix != cardURL.Path && chosen.Binding != message.GRPC && !strings.HasPrefix(target.Path+"/", prefix+"/") {
		c.info.Warnings = append(c.info.Warnings, fmt.Sprintf("the card sends the load to %q, outside the arm's "+
			"path %q; if that is a gateway's route, make the card name it", target.Path, prefix))
	}
	if length, err := strconv.Atoi(config.Options["history"]); err == nil {
		c.history = &length
	}
	headers := message.Headers(chosen.Version, card.RequiredExtensions())
	endpoint := message.NewEndpoint(chosen, target, headers)
	c.side = &wireTransport{Endpoint: endpoint, link: link.Side()}
	if !config.SDKClient {
		c.transport = &wireTransport{Endpoint: endpoint, link: link}
	} else if c.transport, err = newSDKTransport(op.Context, link, endpoint, headers); err != nil {
		return nil, err
	}
	return c, nil
}

// describe tells what the card offers, and where the client has departed from the usual way.
func describe(card *message.Card, cardURL *url.URL, chosen message.Interface) arms.Info {
	info := arms.Info{Revision: chosen.Version, HTTP2: chosen.Binding == message.GRPC, Lacks: map[arms.Mode]string{}}
	if !card.Capabilities.Streaming {
		info.Lacks[arms.Streaming] = "the card does not offer streaming"
	}
	if !card.Capabilities.Push {
		info.Lacks[arms.Push] = "the card does not offer push notifications"
	}
	note := func(format string, args ...any) { info.Notes = append(info.Notes, fmt.Sprintf(format, args...)) }
	if strings.HasSuffix(cardURL.Path, message.OldCardPath) {
		note("the card is at %s, its place before A2A 0.3", message.OldCardPath)
	}
	if chosen.Older {
		note("the card's protocolVersion is %s, so the agent is measured as 0.3",
			cmp.Or(card.Version, "0.2 or missing"))
	}
	if chosen.Unlisted {
		note("the arm asks for %s %s, which is used although the card offers only %s",
			chosen.Binding, chosen.Version, offered(card))
	}
	if required := card.RequiredExtensions(); len(required) > 0 {
		note("every request names the extensions that the card requires: %s", strings.Join(required, ", "))
	}
	return info
}

// fetchCard also prices the revalidation of a card that has an ETag, unless the setup is a step of a script.
func fetchCard(op *arms.Op, link arms.Link, config arms.Config) (card *message.Card, address *url.URL, err error) {
	version := config.Options["version"]
	request := arms.Request{Method: http.MethodGet, Headers: message.Headers(version, nil), KeepHeader: true}
	var etag string
	fetch := func(candidate *url.URL) error {
		var body []byte
		request.URL = candidate
		response, err := link.Do(op, &request, func(data []byte) error {
			body = append(body, data...)
			return nil
		})
		if etag = response.Header.Get("ETag"); err == nil {
			card, err = message.ReadCard(body)
		}
		return err
	}
	err = link.Step(arms.Step{Name: "card"}, func() (err error) {
		address, err = message.FindCard(link.URL(), fetch)
		return err
	})
	if err != nil {
		const missing = "no agent card at %s (url must be the base address that serves it, or the card's own): %w"
		return nil, nil, fmt.Errorf(missing, address.Path, err)
	}
	if etag == "" || config.Setup == arms.SetupHandshake {
		return card, address, nil
	}

	request.Headers = append(request.Headers, arms.Header{Name: "If-None-Match", Value: etag})
	err = link.Step(arms.Step{Name: "card revalidation", Extra: true}, func() error {
		_, err := link.Do(op, &request, func([]byte) error { return nil })
		return err
	})
	if err == nil || arms.FailureIn(err).Status == http.StatusNotModified {
		return card, address, nil
	}
	return nil, nil, fmt.Errorf("revalidating the agent card: %w", err)
}

// choose takes the newest version that the options allow, then the card's first binding.
func choose(card *message.Card, set arms.Options) (message.Interface, error) {
	for _, version := range []string{message.V10, message.V03} {
		for _, choice := range card.Choices(set) {
			if choice.Known() && choice.Version == version {
				return choice, nil
			}
		}
	}
	return message.Interface{}, fmt.Errorf("the card offers only %s; to try the agent all the same, "+
		"set version (1.0 or 0.3) and binding (jsonrpc, rest or grpc)", offered(card))
}

// offered names the first few of the card's interfaces.
func offered(card *message.Card) string {
	var names []string
	for _, listed := range card.Interfaces() {
		if name := listed.Binding + " " + listed.Version; len(names) < 8 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return fmt.Sprintf("%q", names)
}

// locate decides where the load goes. The server writes the card, so the card cannot send the load to another host
// unless the user says to follow it.
func locate(chosen message.Interface, own *url.URL, follow bool) (target *url.URL, warning string, err error) {
	named := chosen.Address(own)
	if named == nil {
		return nil, "", fmt.Errorf("the card's address %q is not an http or https URL", chosen.URL)
	}
	here, there := new(*named), message.HostPort(named)
	here.Scheme, here.Host = own.Scheme, own.Host

	sameHost := message.SameHost(named, own)
	switch {
	case sameHost && message.Port(named) == message.Port(own):
		return here, "", nil
	case sameHost && chosen.Binding == message.GRPC: // gRPC mostly has a port of its own
		return message.OnHostOf(own, named), "", nil
	case !follow:
		const stays = "The card names %q, but the load stays on %s. To go there, set follow: yes."
		return here, fmt.Sprintf(stays, there, own.Host), nil
	case sameHost:
		const moves = "The load follows the card to %q. To stay on %s, set follow: no."
		return message.OnHostOf(own, named), fmt.Sprintf(moves, there, own.Host), nil
	}
	return named, fmt.Sprintf("The load follows the card to %q, without the arm's headers and token. "+
		"To send them, make that host the arm's url.", there), nil
}
