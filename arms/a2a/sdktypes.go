package a2a

import (
	"encoding/json"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"wirecost/workloads"
)

// sdkRequest is a job in the SDK's types, for its client and its protobuf converters.
func (a *agent) sdkRequest(job workloads.Job, how delivery) (*a2a.SendMessageRequest, error) {
	var only *a2a.Part
	switch content := a.payload(job); {
	case content.text != nil:
		only = a2a.NewTextPart(*content.text)
	case content.data != nil:
		var value any
		if err := json.Unmarshal(content.data, &value); err != nil {
			return nil, err
		}
		only = a2a.NewDataPart(value)
	default:
		only = a2a.NewRawPart(content.file)
		only.MediaType = fileType
	}
	said := a2a.NewMessage(a2a.MessageRoleUser, only)
	if job.WorkMS != 0 {
		said.SetMeta("work_ms", job.WorkMS)
	}
	if job.Steps != 0 {
		said.SetMeta("steps", job.Steps)
	}
	if job.Ask {
		said.SetMeta("ask", true)
	}

	request := &a2a.SendMessageRequest{Tenant: a.Tenant, Message: said}
	// Version 0.3 names no default for blocking, so it is always told.
	if how.atOnce || a.history != nil || (a.Version == v03 && !how.stream) {
		request.Config = &a2a.SendMessageConfig{ReturnImmediately: how.atOnce, HistoryLength: a.history}
	}
	if how.hook != nil {
		request.Config.PushConfig = &a2a.PushConfig{URL: how.hook.URL, Token: how.hook.Token}
	}
	return request, nil
}

func (a *agent) sdkQuery(id string) *a2a.GetTaskRequest {
	return &a2a.GetTaskRequest{Tenant: a.Tenant, ID: a2a.TaskID(id), HistoryLength: a.history}
}

// fromSDK returns an empty event for one that it does not know.
func fromSDK(from a2a.Event) *event {
	switch from := from.(type) {
	case *a2a.Message:
		if from != nil {
			return &event{Parts: partsFromSDK(from.Parts)}
		}
	case *a2a.Task:
		if from != nil {
			task := &event{ID: string(from.ID), Status: statusFromSDK(from.Status)}
			for _, whole := range from.Artifacts {
				task.Artifacts = append(task.Artifacts, artifactFromSDK(whole))
			}
			return task
		}
	case *a2a.TaskStatusUpdateEvent:
		return &event{TaskID: string(from.TaskID), Status: statusFromSDK(from.Status)}
	case *a2a.TaskArtifactUpdateEvent:
		return &event{TaskID: string(from.TaskID), Artifact: new(artifactFromSDK(from.Artifact)), Append: from.Append}
	}
	return &event{}
}

func statusFromSDK(from a2a.TaskStatus) *taskStatus {
	return &taskStatus{State: string(from.State), Message: fromSDK(from.Message)}
}

func artifactFromSDK(from *a2a.Artifact) artifact {
	if from == nil {
		return artifact{}
	}
	return artifact{ID: string(from.ID), Parts: partsFromSDK(from.Parts)}
}

func partsFromSDK(from a2a.ContentParts) []part {
	parts := make([]part, len(from))
	for i, p := range from {
		if p == nil {
			continue
		}
		switch content := p.Content.(type) {
		case a2a.Text:
			parts[i].Text = new(string(content))
		case a2a.Raw:
			parts[i].Raw = content
		case a2a.Data:
			parts[i].Data, _ = json.Marshal(content.Value) // what JSON cannot hold reads as no text
		}
	}
	return parts
}
