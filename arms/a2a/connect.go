package a2a

import (
	"cmp"
	"errors"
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
	card, err := fetchCard(op, link, config.Options["version"])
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

	info := arms.Info{Revision: chosen.Version, HTTP2: chosen.Binding == message.GRPC, Lacks: map[arms.Mode]string{}}
	if !card.Capabilities.Streaming {
		info.Lacks[arms.Streaming] = "the card does not offer streaming"
	}
	if !card.Capabilities.Push {
		info.Lacks[arms.Push] = "the card does not offer push notifications"
	}
	if warning != "" {
		info.Warnings = []string{warning}
	}
	prefix, wellKnown := strings.CutSuffix(message.CardURL(link.URL()).Path, message.CardPath)
	if wellKnown && chosen.Binding != message.GRPC && !strings.HasPrefix(target.Path+"/", prefix+"/") {
		info.Warnings = append(info.Warnings, fmt.Sprintf("the card sends the load to %q, outside the arm's path %q; "+
			"if that is a gateway's route, make the card name it", target.Path, prefix))
	}

	c := &client{info: info, config: config, pushed: map[string]*message.TaskState{}}
	if length, err := strconv.Atoi(config.Options["history"]); err == nil {
		c.history = &length
	}
	endpoint := message.NewEndpoint(chosen, target, message.VersionHeaders(chosen.Version))
	if !config.SDKClient {
		c.transport = &wireTransport{Endpoint: endpoint, link: link}
	} else if c.transport, err = newSDKTransport(op.Context, link, endpoint); err != nil {
		return nil, err
	}
	return c, nil
}

// fetchCard also prices the revalidation of a card that has an ETag.
func fetchCard(op *arms.Op, link arms.Link, version string) (*message.Card, error) {
	request := &arms.Request{Method: http.MethodGet, URL: message.CardURL(link.URL()), KeepHeader: true}
	request.Headers = message.VersionHeaders(version)
	var body []byte
	var response arms.Response
	err := link.Step(arms.Step{Name: "card"}, func() (err error) {
		response, err = link.Do(op, request, func(data []byte) error {
			body = append(body, data...)
			return nil
		})
		return err
	})
	if err != nil {
		const missing = "no agent card at %s (url must be the base address that serves it): %w"
		return nil, fmt.Errorf(missing, request.URL.Path, err)
	}
	found, err := message.ReadCard(body)
	etag := response.Header.Get("ETag")
	if err != nil || etag == "" {
		return found, err
	}

	request.Headers = append(request.Headers, arms.Header{Name: "If-None-Match", Value: etag})
	err = link.Step(arms.Step{Name: "card revalidation", Extra: true}, func() error {
		_, err := link.Do(op, request, func([]byte) error { return nil })
		return err
	})
	failure, ok := errors.AsType[*arms.Failure](err)
	if err == nil || (ok && failure.Status == http.StatusNotModified) {
		return found, nil
	}
	return nil, fmt.Errorf("revalidating the agent card: %w", err)
}

// choose takes the newest version that the options allow, then the card's first binding.
func choose(card *message.Card, set arms.Options) (message.Interface, error) {
	var offered []string
	for _, version := range []string{message.V10, message.V03} {
		for _, listed := range card.Interfaces() {
			if listed.Known() && listed.Version == version && listed.Matches(set) {
				return listed, nil
			}
			offered = append(offered, listed.Binding+" "+listed.Version)
		}
	}
	slices.Sort(offered)
	return message.Interface{}, fmt.Errorf("the card has no interface with binding %s and version %s; it offers %.200q",
		cmp.Or(set["binding"], "jsonrpc, rest or grpc"), cmp.Or(set["version"], "1.0 or 0.3"), slices.Compact(offered))
}

// locate decides where the load goes. The server writes the card, so the card cannot send the load to another host
// unless the user says to follow it.
func locate(chosen message.Interface, own *url.URL, follow bool) (target *url.URL, warning string, err error) {
	named := chosen.Address(own)
	if named == nil {
		return nil, "", fmt.Errorf("the card's address %.200q is not an http or https URL", chosen.URL)
	}
	here, there := new(*named), message.HostPort(named)
	here.Scheme, here.Host = own.Scheme, own.Host

	sameHost := strings.EqualFold(named.Hostname(), own.Hostname())
	switch {
	case sameHost && message.Port(named) == message.Port(own):
		return here, "", nil
	case sameHost && chosen.Binding == message.GRPC: // gRPC mostly has a port of its own
		return named, "", nil
	case !follow:
		const stays = "The card names %.200q, but the load stays on %s. To go there, set follow: yes."
		return here, fmt.Sprintf(stays, there, own.Host), nil
	case sameHost:
		const moves = "The load follows the card to %.200q. To stay on %s, set follow: no."
		return named, fmt.Sprintf(moves, there, own.Host), nil
	}
	return named, fmt.Sprintf("The load follows the card to %.200q, without the arm's headers and token. "+
		"To send them, make that host the arm's url.", there), nil
}
