package capacity

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store"
)

func TestASlowToolGetsSlotsAndALimitThatFitIt(t *testing.T) {
	const call = 200 * time.Millisecond
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&request)
		time.Sleep(call)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":"found"}`, request.ID)
	}))
	defer tool.Close()
	protocols := arms.Set{bare.Protocol}
	text := "{rounds: 1, duration: 200ms, warmup: 0s, scenarios: [{rate: 200}], " +
		"arms: [{protocol: http, call: search, expect: found, url: " + tool.URL + "}]}"
	p, _, err := plan.Parse(protocols, "test", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	search := &store.Search{MaxRate: 200}
	p = Prepare(p, search)
	header := drive.NewHeader(protocols, p, nil)
	header.Search = search
	folder, err := store.Create(t.TempDir(), header)
	if err != nil {
		t.Fatal(err)
	}
	runner := &drive.Runner{Protocols: protocols, Launcher: &server.Local{Protocols: protocols}}
	if err := Find(t.Context(), runner, p, folder); err != nil {
		t.Fatal(err)
	}
	block, err := folder.Block(folder.Keys[0])
	if err != nil {
		t.Fatal(err)
	}
	if first := block.Parts[0]; search.P99 < 2*call || first.Rate != 200 || first.Concurrency < 2*40 {
		t.Errorf("the limit is %v, and %v a second got %d slots", search.P99, first.Rate, first.Concurrency)
	}
}
