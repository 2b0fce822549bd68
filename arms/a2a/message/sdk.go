package message

import (
	"encoding/json"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// SDKSend returns a request that sends a message in the official SDK's types, for its client and its converters.
func (i Interface) SDKSend(r *Request) (*a2a.SendMessageRequest, error) {
	var part *a2a.Part
	switch content := r.Content; {
	case content.Text != nil:
		part = a2a.NewTextPart(*content.Text)
	case content.Data != nil:
		var value any
		if err := json.Unmarshal(content.Data, &value); err != nil {
			return nil, err
		}
		part = a2a.NewDataPart(value)
	default:
		part = a2a.NewRawPart(content.File)
		part.MediaType = fileType
	}
	sent := a2a.NewMessage(a2a.MessageRoleUser, part)
	sent.TaskID, sent.ContextID = a2a.TaskID(r.TaskID), r.ContextID
	if r.Metadata != nil {
		if err := json.Unmarshal(r.Metadata, &sent.Metadata); err != nil {
			return nil, err
		}
	}

	request := &a2a.SendMessageRequest{Tenant: i.Tenant, Message: sent}
	// Version 0.3 names no default for blocking, so it is always told.
	if r.AtOnce || r.History != nil || r.Hook != nil || (i.Version == V03 && r.Method == SendMessage) {
		request.Config = &a2a.SendMessageConfig{ReturnImmediately: r.AtOnce, HistoryLength: r.History}
	}
	if r.Hook != nil {
		request.Config.PushConfig = &a2a.PushConfig{URL: r.Hook.URL, Token: r.Hook.Token}
		if r.HookAuth {
			request.Config.PushConfig.Auth = &a2a.PushAuthInfo{Scheme: "Bearer", Credentials: r.Hook.Token}
		}
	}
	return request, nil
}

// SDKGet returns a GetTask request in the official SDK's types.
func (i Interface) SDKGet(r *Request) *a2a.GetTaskRequest {
	return &a2a.GetTaskRequest{Tenant: i.Tenant, ID: a2a.TaskID(r.TaskID), HistoryLength: r.History}
}

// FromSDK converts an event of the official SDK. It returns an empty event for one that it does not know.
func FromSDK(from a2a.Event) *Event {
	event := &Event{}
	switch from := from.(type) {
	case *a2a.Message:
		event.Kind, event.Parts = Message, partsFromSDK(from.Parts)
	case *a2a.Task:
		event.Kind, event.Status, event.sdkTask = Task, statusFromSDK(from.Status), from
		for _, whole := range from.Artifacts {
			event.Artifacts = append(event.Artifacts, artifactFromSDK(whole))
		}
	case *a2a.TaskStatusUpdateEvent:
		event.Kind, event.Status = StatusUpdate, statusFromSDK(from.Status)
	case *a2a.TaskArtifactUpdateEvent:
		event.Kind, event.Artifact, event.Append = ArtifactUpdate, new(artifactFromSDK(from.Artifact)), from.Append
	default:
		return event
	}
	about := from.TaskInfo()
	event.ID, event.ContextID = string(about.TaskID), about.ContextID
	return event
}

func historyFromSDK(from []*a2a.Message) (history []HistoryMessage) {
	for _, said := range from {
		if said != nil {
			history = append(history, HistoryMessage{Envelope{said.ID, string(said.Role)}, *FromSDK(said)})
		}
	}
	return history
}

func statusFromSDK(from a2a.TaskStatus) *Status {
	status := &Status{State: string(from.State)}
	if from.Message != nil {
		status.Message = FromSDK(from.Message)
	}
	return status
}

func artifactFromSDK(from *a2a.Artifact) Artifact {
	if from == nil {
		return Artifact{}
	}
	return Artifact{ID: string(from.ID), Parts: partsFromSDK(from.Parts)}
}

func partsFromSDK(from a2a.ContentParts) []Part {
	parts := make([]Part, len(from))
	for i, p := range from {
		if p == nil {
			continue
		}
		switch content := p.Content.(type) {
		case a2a.Text:
			parts[i].Text = new(string(content))
		case a2a.URL:
			parts[i].URL = string(content)
		case a2a.Raw:
			parts[i].Raw = content
		case a2a.Data:
			parts[i].Data, _ = json.Marshal(content.Value) // what JSON cannot hold reads as no text
		}
	}
	return parts
}
