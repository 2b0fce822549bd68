package oauth

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/term"
)

const (
	callbackPath = "/callback"
	// userPatience is how long a person at a terminal may take to sign in.
	userPatience = 5 * time.Minute
)

// User is a person at a terminal.
type User struct {
	In  *bufio.Reader
	Out io.Writer
}

// AtTerminal returns the user of this process, or nil if its input or its messages are not a terminal's.
func AtTerminal() *User {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &User{In: bufio.NewReader(os.Stdin), Out: os.Stderr}
}

// Offer asks the user, if there is one, whether to sign in to a server.
func (k *Keyring) Offer(server string) bool {
	if k.user == nil {
		return false
	}
	fmt.Fprintf(k.user.Out, "%q wants you to sign in. Open a browser for that? [y/N] ", server)
	typed := make(chan string, 1)
	go func() {
		line, _ := k.user.In.ReadString('\n') // the end of the input is a no
		typed <- line
	}()
	select {
	case line := <-typed:
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
	case <-k.ctx.Done():
		return false
	}
}

// browser takes the user to the authorization server and back.
type browser struct {
	keyring *Keyring
	// command is empty if the user must open the link.
	command []string
	// address is where the browser comes back to. It is registered with the server, so it never changes.
	address  string
	patience time.Duration
}

// findBrowser fails at once where no browser can come.
func findBrowser(keyring *Keyring, patience time.Duration) (*browser, error) {
	b := &browser{keyring: keyring, command: findCommand(os.Getenv("BROWSER")), patience: patience}
	if keyring.user != nil {
		b.patience = userPatience
		if b.command == nil {
			openers := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}
			b.command = findCommand(cmp.Or(openers[runtime.GOOS], "xdg-open"))
		}
	} else if b.command == nil {
		return nil, errors.New("that needs a browser, but this is no terminal and BROWSER names no program; " +
			"set BROWSER, or client_id and client_secret")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b.address = free.Addr().String()
	return b, free.Close()
}

// findCommand reads a setting such as BROWSER: a program with any arguments, or a list of those as in PATH.
func findCommand(setting string) []string {
	for _, choice := range append([]string{setting}, filepath.SplitList(setting)...) {
		for _, command := range [][]string{{choice}, append(strings.Fields(choice), "")} {
			if _, err := exec.LookPath(command[0]); err == nil {
				return slices.DeleteFunc(command, func(word string) bool { return word == "" })
			}
		}
	}
	return nil
}

// unusual matches what a link does not need, and what a browser's script or a terminal might act on.
var unusual = regexp.MustCompile(`[^\w.~:/?&=%+@,\[\]-]`)

// safeLink refuses all but a web page. The server chose the text, and a browser opens files and programs too.
func safeLink(link string) (string, error) {
	address, err := url.Parse(link)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return "", errors.New("the server's authorization endpoint is not a web address")
	}
	return unusual.ReplaceAllStringFunc(address.String(), url.QueryEscape), nil
}

// fetchCode is an auth.AuthorizationCodeFetcher.
func (b *browser) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	link, err := safeLink(args.URL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", b.address)
	if err != nil {
		return nil, err
	}
	asked, _ := url.Parse(args.URL) // safeLink has read it
	returned := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: b.patience, Handler: callback(asked.Query().Get("state"), returned)}
	go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	defer server.Close()

	failed := make(chan error, 1)
	if user := b.keyring.user; user != nil {
		fmt.Fprintf(user.Out, "sign in with your browser; if none opens, go to\n  %s\n", link)
	}
	go func() {
		if err := b.open(link); err != nil && b.keyring.user == nil {
			failed <- fmt.Errorf("BROWSER failed: %w", err)
		}
	}()
	select {
	case query := <-returned:
		if query.Has("error") {
			return nil, fmt.Errorf("the server says %q", query.Get("error")+" "+query.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case err := <-failed:
		return nil, err
	case <-time.After(b.patience):
		return nil, fmt.Errorf("no browser came back within %v", b.patience)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// open gives the link to the command as one argument, in place of %s or last. No shell sees it.
// The browser is the user's, so it is left running.
func (b *browser) open(link string) error {
	if b.command == nil {
		return nil
	}
	arguments := slices.Clone(b.command[1:])
	if at := slices.Index(arguments, "%s"); at >= 0 {
		arguments[at] = link
	} else {
		arguments = append(arguments, link)
	}
	return exec.Command(b.command[0], arguments...).Run()
}

// callback passes on the query of the first visit that belongs to this sign-in.
func callback(state string, returned chan<- url.Values) http.HandlerFunc {
	const page = "wirecost has the server's reply. You can close this page.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != callbackPath || r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		// The whole page must be out before the server is closed.
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case returned <- r.URL.Query():
		default:
		}
	}
}
