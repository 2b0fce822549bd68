package http_test

import (
	"strings"
	"testing"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

func TestAStepNamesItsOwnMethodAndInput(t *testing.T) {
	rig := armtest.Start(t, arms.Set{bare.Protocol}, plan.Arm{Protocol: "http"})
	client, op := rig.Client.(arms.StepClient), rig.Op(workloads.Job{Text: "hello"})
	op.Call = &arms.Call{Action: arms.ActionCall, Input: []byte(`{"text":"oh-{{text}}"}`)}
	if got, err := client.Call(op); err != nil || got.Result != "processed:oh-hello:8" {
		t.Errorf("got %+v, %v", got, err)
	}
	op.Call = &arms.Call{Action: arms.ActionCall, Target: "search"}
	if _, err := client.Call(op); err == nil || !strings.Contains(rig.Transcript(), `"method":"search","params":{}`) {
		t.Errorf("the other method was not called: %v", err)
	}
	if _, err := client.Check(&arms.Call{Action: arms.ActionCall, Target: `a"b`}); err == nil {
		t.Error("a name that would break the request was accepted")
	}
}
