package message

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"wirecost/arms"
)

// Part is a piece of a message or an artifact.
type Part struct {
	Kind      string          `json:"kind,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	Raw       []byte          `json:"raw,omitempty"`
	URL       string          `json:"url,omitempty"`
	MediaType string          `json:"mediaType,omitempty"`
	File      *File           `json:"file,omitempty"`
}

// File is a file part's content in 0.3, which JSON-RPC and REST name differently.
// The SDKs put base64 inside protobuf's bytes, so that REST has it twice over.
type File struct {
	Bytes         []byte `json:"bytes,omitempty"`
	FileWithBytes []byte `json:"fileWithBytes,omitempty"`
	URI           string `json:"uri,omitempty"`
	FileWithURI   string `json:"fileWithUri,omitempty"`
	MimeType      string `json:"mimeType,omitempty"`
}

// content returns text as it is, data as its JSON, and a file as its bytes or else its address.
func (p *Part) content() string {
	switch {
	case p.Text != nil:
		return *p.Text
	case p.File == nil:
		return string(p.Data) + string(p.Raw) + p.URL
	}
	inner, err := base64.StdEncoding.AppendDecode(nil, p.File.FileWithBytes)
	if err != nil { // this agent has not encoded it twice
		inner = p.File.FileWithBytes
	}
	return string(p.File.Bytes) + string(inner) + p.File.URI + p.File.FileWithURI
}

func joinParts(parts []Part) string {
	texts := make([]string, len(parts))
	for i := range parts {
		texts[i] = parts[i].content()
	}
	return strings.Join(texts, "")
}

// Readable joins the content of parts, and writes data in one way whoever sent it: without spaces or needless
// escapes, and with its keys sorted.
func Readable(parts []Part) string {
	var text strings.Builder
	for i := range parts {
		var value any
		if parts[i].Data == nil || json.Unmarshal(parts[i].Data, &value) != nil {
			text.WriteString(parts[i].content())
		} else {
			text.Write(arms.EncodePlainly(value))
		}
	}
	return text.String()
}
