package registry_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/workloads"
)

// variants returns every valid arm that differs from a protocol's default in at most two keys.
func variants(t *testing.T, protocols arms.Set) map[string]plan.Arm {
	found := map[string]plan.Arm{}
	for _, protocol := range protocols {
		settings := []string{"", ",client=sdk", ",tls=mutual", ",http=2", ",auth=bearer"}
		for _, option := range protocol.Options {
			values := []string{"0"}
			if len(option.Values) > 0 {
				values = option.Values[1:]
			}
			for _, value := range values {
				settings = append(settings, ","+option.Key+"="+value)
			}
		}
		for i, first := range settings {
			for _, second := range append([]string{""}, settings[i+1:]...) {
				spec := protocol.Name + first + second
				if arm, err := plan.ParseArm(protocols, spec); err == nil {
					found[spec] = arm
				}
			}
		}
		if _, ok := found[protocol.Name]; !ok {
			t.Fatalf("the default arm of %s is not valid", protocol.Name)
		}
	}
	return found
}

func TestEveryVariantGivesTheSameResultInEveryMode(t *testing.T) {
	protocols := registry.Protocols()
	all := variants(t, protocols)
	for _, spec := range []string{
		"a2a,version=0.3,binding=grpc", "mcp,client=sdk,transport=stdio", "http,tls=mutual,http=2",
	} {
		if _, ok := all[spec]; !ok {
			t.Errorf("%s is missing from the variants", spec)
		}
	}
	for spec, arm := range all {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			rig := armtest.Start(t, protocols, arm)
			for _, connection := range []plan.Connection{plan.Reuse, plan.Close} {
				for _, mode := range arms.Modes() {
					skip := arm.Offer(protocols, plan.Condition{Mode: mode, Connection: connection}).Skip
					if skip != "" && spec == arm.Protocol {
						t.Errorf("a default arm skips %s: %s", mode, skip)
					}
					if skip != "" {
						continue
					}
					rig.Link.SetReuse(connection == plan.Reuse)
					result, _, err := rig.Run(mode, workloads.Job{Text: "hello-world", WorkMS: 1, Steps: 1})
					if err != nil || result != "processed:hello-world:11" {
						t.Errorf("%s, %s: got %q, %v", mode, connection, result, err)
					}
				}
			}
		})
	}
}

func TestAllArmsStreamTheSameChangesOfState(t *testing.T) {
	protocols := registry.Protocols()
	for _, protocol := range protocols {
		rig := armtest.Start(t, protocols, plan.Arm{Protocol: protocol.Name})
		var states []arms.State
		err := rig.Client.Stream(rig.Op(workloads.Job{Text: "x", Steps: 2}), func(update arms.Update) {
			if update.State != "" {
				states = append(states, update.State)
			}
		})
		want := []arms.State{arms.Submitted, arms.Working, arms.Working, arms.Working, arms.Completed}
		if err != nil || !slices.Equal(states, want) {
			t.Errorf("%s: got %v, %v", protocol.Name, states, err)
		}
	}
}

func TestAMegabyteIsReadWholeInEveryMode(t *testing.T) {
	protocols := registry.Protocols()
	for _, protocol := range protocols {
		rig := armtest.Start(t, protocols, plan.Arm{Protocol: protocol.Name})
		for _, mode := range arms.Modes() {
			_, counts, err := rig.Run(mode, workloads.Job{Text: workloads.Text(1<<20, 1)})
			if err != nil || counts.ResponseBodyBytes < 1<<20 {
				t.Errorf("%s, %s: %d bytes, %v", protocol.Name, mode, counts.ResponseBodyBytes, err)
			}
		}
	}
}

func TestABearerArmRefusesAnotherToken(t *testing.T) {
	protocols := registry.Protocols()
	for _, spec := range []string{"http", "mcp", "a2a", "a2a,binding=grpc"} {
		arm, err := plan.ParseArm(protocols, spec+",auth=bearer")
		if err != nil {
			t.Fatal(err)
		}
		server, err := armtest.Serve(t, protocols, arm)
		if err != nil {
			t.Fatal(err)
		}
		server.Token = "not-the-token"
		rig, err := armtest.Connect(t, protocols, arm, server)
		if err == nil {
			_, _, err = rig.Run(arms.Blocking, workloads.Job{Text: "x"})
		}
		failure, ok := errors.AsType[*arms.Failure](err)
		if !ok || failure.Status != 401 || strings.Contains(fmt.Sprint(err), server.Token) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}
