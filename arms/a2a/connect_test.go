package a2a_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"wirecost/arms"
)

const rpcAnswer = `{"jsonrpc":"2.0","id":1,"result":` + answer + `}`

func TestOlderCardsAreReadWithANote(t *testing.T) {
	for _, c := range []struct{ path, below, version, note string }{
		{"/.well-known/agent-card.json", "", "0.2.6", "is 0.2.6, so the agent is measured as 0.3"},
		{"/.well-known/agent.json", "", "0.3.0", "/.well-known/agent.json"},
		{"/a/.well-known/agent.json", "/a", "", "agent.json.*0.2 or missing"},
		{"/card", "/card", "0.3.0", "^$"},
	} {
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			switch body, _ := io.ReadAll(r.Body); {
			case r.URL.Path == c.path:
				fmt.Fprintf(w, `{"url":"http://%s/a","protocolVersion":%q}`, r.Host, c.version)
			case bytes.Contains(body, []byte(`"acceptedOutputModes":[]`)) == (c.version != "0.3.0") && len(body) > 0:
				_, _ = io.WriteString(w, rpcAnswer)
			default:
				http.NotFound(w, r)
			}
		})
		rig := start(t, "url="+url+c.below)
		_, _, err := rig.Run(arms.Blocking, hello)
		info := rig.Client.Info()
		noted := regexp.MustCompile(c.note).MatchString(strings.Join(info.Notes, " "))
		if err != nil || info.Revision != "0.3" || !noted || info.Warnings != nil {
			t.Errorf("%+v: %v, with %+v", c, err, info)
		}
	}
}

func TestTheArmsVersionAndBindingWinOverTheCard(t *testing.T) {
	const grpcCard = `{"url":"127.0.0.1:1","preferredTransport":"GRPC","protocolVersion":"0.3.0"}`
	for _, c := range []struct{ card, words, reply, want string }{
		{rpcCard, "version=1.0", rpcAnswer, `"method":"SendMessage"`},
		{rpcCard, "binding=rest", answer, "POST /a/v1/message:send "},
		{restCard, "binding=jsonrpc,version=0.3", rpcAnswer, `"method":"message/send"`},
		{`{"url":"SELF/a","protocolVersion":"7.0"}`, "version=1.0", rpcAnswer, "POST /a "},
		{grpcCard, "binding=jsonrpc", rpcAnswer, "POST / "},
	} {
		rig := start(t, c.words+",url="+canned(t, c.card, c.reply))
		_, _, err := rig.Run(arms.Blocking, hello)
		said, notes := rig.Transcript(), strings.Join(rig.Client.Info().Notes, " ")
		if err != nil || !strings.Contains(said, c.want) || !strings.Contains(notes, "although the card offers only") {
			t.Errorf("%s on %s: %v, noting %q\n%s", c.words, c.card, err, notes, said)
		}
	}
}

func TestLoopbackNamesAreOneHost(t *testing.T) {
	for _, name := range []string{"localhost", "LOCALHOST", "[::1]", "0.0.0.0", "[::]"} {
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			named := "http://" + strings.Replace(r.Host, "127.0.0.1", name, 1)
			cannedHandler(strings.Replace(restCard, "SELF", named, 1), answer)(w, r)
		})
		rig := start(t, "url="+url)
		if _, _, err := rig.Run(arms.Blocking, hello); err != nil || rig.Client.Info().Warnings != nil {
			t.Errorf("%s: %v, warning %q", name, err, rig.Client.Info().Warnings)
		}
	}
}

func TestRequiredExtensionsAreNamed(t *testing.T) {
	const extensions = `"extensions":[{"uri":"urn:a","required":true},{"uri":"urn:b"},` +
		`{"uri":"urn:c","required":true},` +
		`{"uri":"urn:d\r\nX-Injected: 1","required":true}],"streaming"`
	for card, header := range map[string]string{restCard: "A2A-Extensions", rpcCard: "X-A2A-Extensions"} {
		for _, client := range []string{"wire", "sdk"} {
			named := make(chan string, 1)
			url := listen(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					named <- r.Header.Get(header) + r.Header.Get("X-Injected")
				}
				cannedHandler(strings.Replace(card, `"streaming"`, extensions, 1), "")(w, r)
			})
			_, _, _ = start(t, "client="+client+",url="+url).Run(arms.Blocking, hello) // only the request matters
			if got := <-named; got != "urn:a,urn:c" {
				t.Errorf("the %s client sent %s: %s", client, header, got)
			}
		}
	}
}
