package client

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"wirecost/arms"
)

// InputRequired is the type of a result, and the status of a task, that asks the client for input.
const InputRequired = "input_required"

// Asking is the part of any result with which a server asks for input.
type Asking struct {
	ResultType    string        `json:"resultType"`
	InputRequests InputRequests `json:"inputRequests"`
	RequestState  string        `json:"requestState"`
}

func (a *Asking) asking() *Asking { return a }

// ToolResult is the result of tools/call.
type ToolResult struct {
	Asking
	Content    []Content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

// Content is one part of a result: a text, an image, a sound, a resource, or a link to one.
type Content struct {
	Type        string   `json:"type"`
	Text        string   `json:"text"`
	URI         string   `json:"uri"`
	Name        string   `json:"name"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	MIMEType    string   `json:"mimeType"`
	Data        string   `json:"data"`
	Blob        string   `json:"blob"`
	Resource    *Content `json:"resource"`
}

func (c *Content) appendTexts(texts []string) []string {
	if c == nil {
		return texts
	}
	texts = append(texts, c.URI, c.Name, c.Title, c.Description, c.MIMEType, c.Text, c.Data, c.Blob)
	return c.Resource.appendTexts(texts)
}

// Text returns the texts of the contents and of
// the resources among them, a line each, or else the structured content.
func (r *ToolResult) Text() string {
	text, found := "", false
	for _, part := range r.Content {
		if part.Resource != nil && part.Resource.Text != "" {
			part = Content{Type: "text", Text: part.Resource.Text}
		}
		switch {
		case part.Type != "text":
		case found:
			text += "\n" + part.Text
		default:
			text, found = part.Text, true
		}
	}
	if !found {
		return string(r.Structured)
	}
	return text
}

// Value returns Text, without the wrapping of a typed tool. Such a tool must return an object, so a lone text
// comes as the field result of one, and some SDKs give that object's JSON as the text.
func (r *ToolResult) Value() string {
	text := r.Text()
	var wrapped struct{ Result string }
	if strings.HasPrefix(text, `{"result":`) && json.Unmarshal([]byte(text), &wrapped) == nil {
		return wrapped.Result
	}
	return text
}

// Shown returns the result as a model is given it, or nil if that is its Text.
func (r *ToolResult) Shown() *arms.Shown {
	if r.Structured == nil && !slices.ContainsFunc(r.Content, func(c Content) bool { return c.Type != "text" }) {
		return nil
	}
	shown := &arms.Shown{}
	if string(r.Structured) != "null" {
		shown.Structured = r.Structured
	}
	var texts []string
	for _, part := range r.Content {
		switch resource := cmp.Or(part.Resource, &part); {
		case part.Data != "" || resource.Blob != "":
			shown.Media = true
		case part.Type == "resource_link":
			texts = part.appendTexts(texts)
		default:
			texts = append(texts, resource.Text)
		}
	}
	shown.Text = lines(texts)
	return shown
}

func lines(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// Whole returns all that the result says, a line for each piece.
func (r *ToolResult) Whole() string {
	var texts []string
	for _, part := range r.Content {
		texts = part.appendTexts(texts)
	}
	return lines(append(texts, string(r.Structured)))
}

// Err says why this is not the final result of a call that went well, or returns nil.
func (r *ToolResult) Err() error {
	switch {
	case r.IsError:
		return arms.Fail(arms.JobFailed, []byte(r.Text()), "the tool reported an error")
	case r.ResultType == InputRequired:
		return arms.Fail(arms.JobFailed, nil, "the tool asks for input")
	case r.ResultType != "" && r.ResultType != "complete":
		return arms.Fail(arms.Malformed, []byte(r.ResultType), "a result of a type that was not asked for")
	case r.Content == nil && r.Structured == nil:
		return arms.Fail(arms.Malformed, nil, "a tool result without content")
	}
	return nil
}
