// Command a2a is an agent as a new user of the official Go SDK would write it, with nothing of bench in it.
// Its one argument is the port. It answers with a task, as the built-in agent does.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net/http"
	"os"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

func work(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		text := call.Message.Parts[0].Text()
		_ = yield(a2a.NewSubmittedTask(call, call.Message), nil) &&
			yield(a2a.NewStatusUpdateEvent(call, a2a.TaskStateWorking, nil), nil) &&
			yield(a2a.NewArtifactEvent(call, a2a.NewTextPart(fmt.Sprintf("processed:%s:%d", text, len(text)))), nil) &&
			yield(a2a.NewStatusUpdateEvent(call, a2a.TaskStateCompleted, nil), nil)
	}
}

func main() {
	address := "127.0.0.1:" + os.Args[1]
	endpoint := a2a.NewAgentInterface("http://"+address+"/", a2a.TransportProtocolJSONRPC)
	http.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
		Name: "newcomer", Description: "Processes a text.", SupportedInterfaces: []*a2a.AgentInterface{endpoint},
		DefaultInputModes: []string{"text/plain"}, DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{{ID: "work", Name: "Work", Description: "Process a text.", Tags: []string{"text"}}},
	}))
	http.Handle("/", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(work))))
	log.Fatal(http.ListenAndServe(address, nil))
}
