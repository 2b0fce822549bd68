package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// closeTimeout bounds the request that ends a session.
	closeTimeout = 5 * time.Second
)

// httpTransport is Streamable HTTP. It opens no standing stream, since the
// client wants nothing from a server but replies.
type httpTransport struct {
	link    arms.Link
	session string
}

func (t *httpTransport) send(op *arms.Op, revision string, call call, _ int64, body []byte, each func([]byte) error) error {
	headers := append(make([]arms.Header, 0, 5),
		arms.Header{Name: "Content-Type", Value: "application/json"},
		arms.Header{Name: "Accept", Value: "application/json, text/event-stream"})
	headers = t.identify(headers, revision)
	if revision == currentRevision {
		headers = append(headers, arms.Header{Name: "Mcp-Method", Value: call.method})
		if call.name != "" {
			headers = append(headers, arms.Header{Name: "Mcp-Name", Value: headerValue(call.name)})
		}
		headers = append(headers, call.mirrored...)
	}
	opening := revision == ""
	response, err := t.link.Do(op, &arms.Request{Headers: headers, Body: body, KeepHeader: opening}, each)
	if opening {
		t.session = response.Header.Get(sessionHeader)
	}
	return err
}

func (t *httpTransport) identify(headers []arms.Header, revision string) []arms.Header {
	if revision != "" {
		headers = append(headers, arms.Header{Name: "Mcp-Protocol-Version", Value: revision})
	}
	if t.session != "" {
		headers = append(headers, arms.Header{Name: sessionHeader, Value: t.session})
	}
	return headers
}

func (t *httpTransport) close(revision string) error {
	if t.session == "" {
		return nil
	}
	op := &arms.Op{Context: context.Background(), Deadline: time.Now().Add(closeTimeout)}
	_, err := t.link.Do(op, &arms.Request{Method: http.MethodDelete, Headers: t.identify(nil, revision)}, ignore)
	var failure *arms.Failure
	if errors.As(err, &failure) && (failure.Status == http.StatusMethodNotAllowed || failure.Status == http.StatusNotFound) {
		return nil // the server ends its sessions itself
	}
	return err
}

// headerValue wraps in base64 what a header cannot carry as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	plain := text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if plain && (!strings.HasPrefix(text, prefix) || !strings.HasSuffix(text, suffix)) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// mirror is an argument that a tool's schema wants repeated in a header.
type mirror struct {
	path   []string
	header string
}

func findMirrors(schema json.RawMessage, path []string) []mirror {
	var node struct {
		Header     string                     `json:"x-mcp-header"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	const maxDepth = 16
	if len(path) > maxDepth || json.Unmarshal(schema, &node) != nil {
		return nil // a schema may also be true or false
	}
	var mirrors []mirror
	const tokenBytes = "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if node.Header != "" && path != nil && strings.Trim(node.Header, tokenBytes) == "" {
		mirrors = append(mirrors, mirror{path: path, header: "Mcp-Param-" + node.Header})
	}
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		mirrors = append(mirrors, findMirrors(node.Properties[name], append(slices.Clip(path), name))...)
	}
	return mirrors
}

func mirroredHeaders(mirrors []mirror, arguments json.RawMessage) []arms.Header {
	var headers []arms.Header
	for _, mirror := range mirrors {
		value := arguments
		for _, name := range mirror.path {
			var object map[string]json.RawMessage
			_ = json.Unmarshal(value, &object) // what is no object has no members
			value = object[name]
		}
		if value == nil || string(value) == "null" {
			continue
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // a number or a boolean stays as written
		headers = append(headers, arms.Header{Name: mirror.header, Value: headerValue(text)})
	}
	return headers
}
