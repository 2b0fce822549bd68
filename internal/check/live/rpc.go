package live

import (
	"encoding/json"
	"fmt"

	"wirecost/arms"
	"wirecost/arms/jsonrpc"
	"wirecost/internal/check/probe"
)

// firstID gives all ids one width, so that byte counts do not depend on what came before.
const firstID = 1000

// NextID returns the id for a JSON-RPC request.
func (s *Subject) NextID() int64 {
	s.lastID++
	return firstID + s.lastID
}

// DoRPC sends one JSON-RPC request and returns its results: one, or a stream's.
func (s *Subject) DoRPC(request Request, id int64) (results []json.RawMessage, _ arms.Response, _ error) {
	reply, err := s.Do(request)
	if refusal, body := probe.HTTPRefusal(err); refusal != nil {
		if message, _ := jsonrpc.Decode[json.RawMessage](body, id); message.Version != "" && message.Error != nil {
			refusal.Code = fmt.Sprint(message.Error.Code)
		}
		return nil, reply.Response, refusal
	}
	for _, data := range reply.Messages {
		switch message, err := jsonrpc.Decode[json.RawMessage](data, id); {
		case probe.Is(err, arms.RPCError):
			return results, reply.Response, &probe.Refusal{Code: fmt.Sprint(message.Error.Code), Status: reply.Status}
		case err != nil:
			return results, reply.Response, probe.Unreadable("not the JSON-RPC reply to this request")
		case message.Method == "":
			results = append(results, *message.Result)
		}
	}
	if err == nil && results == nil {
		err = probe.Unreadable("it is empty")
	}
	return results, reply.Response, err
}
