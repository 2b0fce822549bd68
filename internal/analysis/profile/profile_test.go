package profile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	pprof "github.com/google/pprof/profile"
	"gonum.org/v1/gonum/stat/distuv"
)

func sample(count int64, each float64, stack ...string) *pprof.Sample {
	s := &pprof.Sample{Value: []int64{count, int64(float64(count) * each)}}
	for _, name := range stack {
		s.Location = append(s.Location, &pprof.Location{Line: []pprof.Line{{Function: &pprof.Function{Name: name}}}})
	}
	return s
}

// simulate samples 300 functions of very different weights, on a machine whose speed varies by spread.
func simulate(random *rand.Rand, rounds, operations int, spread, planted float64) (arm Rounds) {
	for range rounds {
		profile, slowness := &pprof.Profile{}, 1+spread*(2*random.Float64()-1)
		add := func(name string, cost float64) {
			count := distuv.Poisson{Lambda: cost * float64(operations) / 1000, Src: random}.Rand()
			profile.Sample = append(profile.Sample, sample(int64(count), 1000*slowness, name))
		}
		for i := range 300 {
			add(fmt.Sprint("f", i), 1000/float64(i+1))
		}
		if planted > 0 {
			add("planted", planted)
		}
		arm = append(arm, []Window{{profile, operations}})
	}
	return arm
}

func TestNoiseIsNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float64{0, 0.4} {
		alarms := 0
		for range 40 {
			table := Compare(simulate(random, 6, 1000, spread, 0), simulate(random, 6, 1000, spread, 0))
			if slices.ContainsFunc(table.Functions, Row.Changed) {
				alarms++
			}
		}
		if alarms > 3 {
			t.Errorf("with a spread of %v, %d of 40 tables of equal arms show a change", spread, alarms)
		}
	}
}

func TestAPlantedFunctionComesFirstWhateverTheOperations(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	table := Compare(simulate(random, 6, 3000, 0, 0), simulate(random, 6, 1000, 0, 200))
	first := table.Functions[0]
	if first.Name != "planted" || !first.Changed() || first.BeforeSamples != 0 || math.Abs(first.After-200) > 20 {
		t.Errorf("the first row is %+v", first)
	}
	if at := slices.IndexFunc(table.Functions[1:], Row.Changed); at >= 0 {
		t.Errorf("%+v changed too", table.Functions[at+1])
	}
	if few := Compare(simulate(random, 2, 1000, 0, 0), simulate(random, 2, 1000, 0, 200)); few.Functions[0].Changed() {
		t.Error("two rounds decided a change")
	}
}

func TestConditionsWeighTheSameAndHelpersCountWithTheirCallers(t *testing.T) {
	const decode = "github.com/modelcontextprotocol/go-sdk/mcp.decode"
	many := &pprof.Profile{Sample: []*pprof.Sample{sample(100, 10, "bytes.Index", "encoding/json.Unmarshal", decode)}}
	few := &pprof.Profile{Sample: []*pprof.Sample{sample(3, 10, "syscall.write", "net.(*conn).Write", decode)}}
	table := Compare(nil, Rounds{{{many, 100}, {few, 1}}})
	var got []string
	for _, row := range slices.Concat(table.Layers, table.Functions) {
		got = append(got, fmt.Sprintf("%s %s %v", row.Name, row.Layer, row.After))
	}
	want := []string{"HTTP HTTP 15", "JSON JSON 5", "syscall.write HTTP 15", "bytes.Index JSON 5"}
	if !slices.Equal(got, want) || table.Total.After != 20 || table.Functions[0].Caller != decode {
		t.Errorf("got %q in %+v", got, table)
	}
}

func TestAUsersOwnCodeIsTheServersLayer(t *testing.T) {
	const goSDK = "github.com/modelcontextprotocol/go-sdk/mcp.call"
	for _, c := range []struct {
		stack []function
		layer Layer
		own   string
	}{
		{[]function{{"re.match", ""}, {"db.py:find", ""}, {"fastmcp.run", ""}}, Server, "db.py:find"},
		{[]function{{"re.match", ""}, {"fastmcp.run", ""}, {"server.py:main", ""}}, SDK, ""},
		{[]function{{"index.mjs:find", ""}, {"@modelcontextprotocol/server:call", ""}}, Server, ""},
		{[]function{{"runtime.mallocgc", ""}, {"main.find", ""}, {goSDK, ""}}, Runtime, "main.find"},
		{[]function{{"example.com/shop/db.Find", "/src/shop/db/db.go"}, {goSDK, ""}}, Server, ""},
		{[]function{{"example.com/uri.Parse", "/go/pkg/mod/example.com/uri@v1.0.0/uri.go"}, {goSDK, ""}}, SDK, ""},
	} {
		if layer, own := layerOf(c.stack), usersCaller(c.stack); layer != c.layer || own != c.own {
			t.Errorf("%v is in the layer %s, under %q", c.stack, layer, own)
		}
	}
}
