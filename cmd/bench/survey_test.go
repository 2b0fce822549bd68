package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// surveyedServer is the program mcp-server of testdata/script/survey.txtar: an MCP server
// on the official SDK that notes each start and each request in a file.
func surveyedServer() {
	tools := flag.Int("tools", 2, "how many tools to list; each has a longer description than the one before")
	delay := flag.Duration("delay", 0, "how long each start takes")
	slow := flag.Duration("slow", 0, "how long each call of a tool takes")
	download := flag.Duration("download", 0, "how much longer the first start takes")
	lives := flag.Int("lives", 1000, "how many starts succeed")
	address := flag.String("http", "", "serve on HTTP, and write a client's file with this name")
	path := flag.String("log", os.DevNull, "the file for the notes")
	instructs := flag.Int("instructs", 0, "how many words of instructions to send")
	late := flag.Bool("late", false, "list all tools but the first only a while after the first listing")
	odd := flag.Bool("odd", false, "also list a tool for an app alone, and one whose default names a variable")
	blabs := flag.Bool("blab", false, "print all that it was given, and fail")
	if flag.Parse(); *blabs {
		dir, _ := os.Getwd()
		log.Fatal(os.Args, dir, os.Getenv("A"), " ", blab(fmt.Sprint(os.Args, dir, os.Environ())))
	}

	earlier, _ := os.ReadFile(*path)
	starts := strings.Count(string(earlier), "started\n")
	notes, err := os.OpenFile(*path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil || starts >= *lives {
		log.Fatal("cannot start with ", os.Getenv("SETTING"), " ", os.Getenv("INHERITED"))
	}
	fmt.Fprintf(notes, "started\ninherits %q\n", os.Getenv("INHERITED"))
	if time.Sleep(*delay); starts == 0 {
		time.Sleep(*download)
	}

	server := sdk.NewServer(&sdk.Implementation{Name: "surveyed"},
		&sdk.ServerOptions{PageSize: 2, Instructions: strings.Repeat(" word", *instructs)})
	listed, noteListing := context.WithCancel(context.Background())
	defer noteListing()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			fmt.Fprintln(notes, method)
			if method == "tools/list" {
				noteListing()
			}
			return next(ctx, method, request)
		}
	})
	var done sdk.ToolHandlerFor[any, any] = func(
		_ context.Context, call *sdk.CallToolRequest, _ any,
	) (*sdk.CallToolResult, any, error) {
		time.Sleep(*slow)
		switch arguments := string(call.Params.Arguments); {
		case strings.Contains(arguments, "picture"):
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{Data: []byte("x")}}}, nil, nil
		case strings.Contains(arguments, "rows"):
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}},
				map[string]string{"rows": strings.Repeat(" word", 2000)}, nil
		case strings.Contains(arguments, "link"):
			link := &sdk.ResourceLink{URI: "file:///a", Name: "a", Description: strings.Repeat(" word", 500)}
			return &sdk.CallToolResult{Content: []sdk.Content{link}}, nil, nil
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}}, nil, nil
	}
	for i := range *tools {
		tool := &sdk.Tool{Name: fmt.Sprint("tool", i), Description: strings.Repeat(" word", 10*(i+1)),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: i == 1}}
		if *late && i > 0 {
			go func() {
				<-listed.Done()
				time.Sleep(100 * time.Millisecond)
				sdk.AddTool(server, tool, done)
			}()
		} else {
			sdk.AddTool(server, tool, done)
		}
	}
	if *odd {
		sdk.AddTool(server, &sdk.Tool{Name: "for_app",
			Meta: sdk.Meta{"ui": map[string]any{"visibility": []string{"app"}}}}, done)
		server.AddTool(&sdk.Tool{Name: "asks", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: json.RawMessage(`{"type": "object", "required": ["a", "b"], "properties": {
				"a": {"default": "${INHERITED}"}, "b": {"default": "\u0024{INHERITED}"}}}`)},
			func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				fmt.Fprintf(notes, "%s\n", call.Params.Arguments)
				result, _, err := done(ctx, call, nil)
				return result, err
			})
	}
	server.AddPrompt(&sdk.Prompt{Name: "greet"}, nil)
	if *address == "" {
		_ = server.Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2-token" {
			http.Error(w, "wrong: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	config := fmt.Sprintf("[mcp_servers.web]\nurl = %q\nbearer_token_env_var = 'WEB_TOKEN'\n", web.URL)
	if os.WriteFile("partial", []byte(config), 0o666) != nil || os.Rename("partial", *address) != nil {
		log.Panic("cannot write ", *address)
	}
	time.Sleep(10 * time.Minute)
}
