package a2a

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"wirecost/arms"
)

const cardPath = "/.well-known/agent-card.json"

// agent is what the setup found out: where to send what.
type agent struct {
	listing
	target *url.URL
	config arms.Config
	// history is nil unless the arm asks for a length.
	history *int
}

func connect(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
	found, err := fetchCard(op, link, config.Options["version"])
	if err != nil {
		return nil, err
	}
	chosen, err := found.choose(config.Options)
	if err != nil {
		return nil, err
	}
	if err := contradiction(config, chosen.Version, chosen.Binding); err != nil {
		return nil, fmt.Errorf("the card leads to %s %s: %w", chosen.Binding, chosen.Version, err)
	}
	target, warning, err := chosen.locate(link.URL(), config.Options["follow"] == "yes")
	if err != nil {
		return nil, err
	}
	peer := &agent{listing: chosen, target: target, config: config}
	if length, err := strconv.Atoi(config.Options["history"]); err == nil {
		peer.history = &length
	}

	made := &client{info: arms.Info{Revision: chosen.Version, HTTP2: chosen.Binding == bindingGRPC, Lacks: found.lacks()}, pushed: map[string]*story{}}
	if warning != "" {
		made.info.Warnings = []string{warning}
	}
	if prefix, ok := strings.CutSuffix(cardURL(link.URL()).Path, cardPath); ok && chosen.Binding != bindingGRPC && !strings.HasPrefix(target.Path+"/", prefix+"/") {
		made.info.Warnings = append(made.info.Warnings, fmt.Sprintf(
			"the card sends the load to %q, outside the arm's path %q; if that is a gateway's route, make the card name it", cmp.Or(target.Path, "/"), prefix))
	}
	switch {
	case config.SDKClient:
		made.binding, err = newSDKBinding(op.Context, link, peer)
	case chosen.Binding == bindingGRPC:
		made.binding = newGRPCBinding(link, peer)
	default:
		made.binding = newJSONBinding(link, peer)
	}
	if err != nil {
		return nil, err
	}
	return made, nil
}

// fetchCard also prices the revalidation of a card that has an ETag.
func fetchCard(op *arms.Op, link arms.Link, version string) (*card, error) {
	request := &arms.Request{Method: http.MethodGet, URL: cardURL(link.URL()), Headers: versionHeader(version), KeepHeader: true}
	var body []byte
	var response arms.Response
	err := link.Step(arms.Step{Name: "card"}, func() (err error) {
		response, err = link.Do(op, request, func(message []byte) error {
			body = append(body, message...)
			return nil
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("no agent card at %s (url must be the base address that serves it): %w", request.URL.Path, err)
	}
	found, err := readCard(body)
	etag := response.Header.Get("ETag")
	if err != nil || etag == "" {
		return found, err
	}

	request.Headers = append(request.Headers, arms.Header{Name: "If-None-Match", Value: etag})
	err = link.Step(arms.Step{Name: "card revalidation", Extra: true}, func() error {
		_, err := link.Do(op, request, func([]byte) error { return nil })
		return err
	})
	if failure, ok := errors.AsType[*arms.Failure](err); err == nil || (ok && failure.Status == http.StatusNotModified) {
		return found, nil
	}
	return nil, fmt.Errorf("revalidating the agent card: %w", err)
}

func cardURL(base *url.URL) *url.URL {
	if strings.HasSuffix(base.Path, ".json") {
		return base
	}
	return below(base, cardPath)
}

// below appends a path that needs no escaping.
func below(base *url.URL, path string) *url.URL {
	joined := *base
	joined.Path = strings.TrimSuffix(base.Path, "/") + path
	joined.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + path
	return &joined
}

// versionHeader is empty for 0.3, whose clients predate the header.
func versionHeader(version string) []arms.Header {
	if version == v03 {
		return nil
	}
	return []arms.Header{{Name: "A2A-Version", Value: v10}}
}
