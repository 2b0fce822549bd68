package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// plantedSecret matches what randomSecret makes. The servers of this test print each one that they get alone too.
var plantedSecret = regexp.MustCompile(`zq[\w+-]{20}`)

func randomSecret(random *rand.Rand) string {
	alphabets := []string{"abcdefghijklmnop", "0123456789abcdef", "ABCDEFGHabcdefgh01234567+-_"}
	alphabet, secret := alphabets[random.IntN(len(alphabets))], "zq"
	for range 20 {
		secret += string(alphabet[random.IntN(len(alphabet))])
	}
	return secret
}

func blab(all string) string {
	return "got " + strings.Join(plantedSecret.FindAllString(all, -1), " and ")
}

func TestASecretAnywhereInAnEntryIsInNoOutputOrFile(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, false)
		http.Error(w, blab(string(request))+"\n"+string(request), http.StatusTeapot)
	}))
	defer web.Close()
	// In a place, TEXT is one of the forms, and SECRET is the secret alone.
	const fails, works = `"command": "mcp-server", "args": ["-blab"`, `"command": "mcp-server", "args": ["-tools=1"`
	places := []string{
		fails + `, "--", TEXT]`, works + `, "--", "SECRET"]`, fails + `], "env": {"A": TEXT}`,
		fails + `], "env": {"SECRET": "1"}`, fails + `, "--", "${UNSET:-SECRET}"]`, fails + `], "envFile": "SECRET"`,
		works + `], "cwd": "SECRET"`, fails + `], "cwd": "SECRET"`, works + `], "disabledTools": ["SECRET"]`,
		`"command": "mcp-server -blab -- SECRET"`, `"command": "/no/where/node --key SECRET"`,
		`"command": "/SECRET/server"`, `"command": "A=SECRET node"`, `"command": "x", "type": "SECRET"`,
		`"command": "x", "env": {"SECRET": ["a"]}`, `"command": "x", "args": ["${command:SECRET}"]`,
		`"url": "WEB/SECRET/mcp"`, `"url": "WEB/mcp?a=SECRET"`, `"url": "WEB/mcp#SECRET"`, `"url": "SECRET"`,
		`"url": "` + strings.Replace(web.URL, "//", "//me:SECRET@", 1) + `"`,
		`"url": "WEB", "headers": {"A": TEXT}`, `"url": "WEB", "bearer_token_env_var": "SECRET"`,
	}
	forms := []string{
		"SECRET", "--opt=SECRET", "-pSECRET", "https://h/v1/SECRET/sse", "jdbc:oracle:thin:me/SECRET@h:1521",
		`{"url": "https://h/x", "id": "SECRET"}`, "Server=h;Pw=SECRET;", "run --with SECRET now",
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var entries []string
	for _, place := range places {
		for i, form := range forms {
			if i > 0 && !strings.Contains(place, "TEXT") {
				break
			}
			text, _ := json.Marshal(form)
			secret := randomSecret(random)
			if strings.Contains(place, "cwd") && os.Mkdir(filepath.Join(dir, secret), 0o777) != nil {
				t.Fatal("cannot make a folder")
			}
			entry := strings.NewReplacer("SECRET", secret, "WEB", web.URL).Replace(
				strings.Replace(place, "TEXT", string(text), 1))
			entries = append(entries, fmt.Sprintf(`"s%d": {%s}`, len(entries), entry))
		}
	}
	config := `{"mcpServers": {` + strings.Join(entries, ",\n") + `}}`
	if err := os.WriteFile(filepath.Join(dir, "mcp.json"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	check := func(where string, text []byte) {
		for _, line := range regexp.MustCompile(`.*`+plantedSecret.String()+`.*`).FindAll(text, 5) {
			t.Errorf("%s has a secret: %.300s", where, line)
		}
	}
	arm := func(i int) string { return fmt.Sprintf("mcp,config=mcp.json,server=s%d,call=tool0,input={}", i) }
	failing, working, remote := arm(random.IntN(8)), arm(8), arm(len(entries)-2-random.IntN(8))
	for command, want := range map[string]string{
		"survey mcp.json --rounds 1 --out out/survey": "got REDACTED", "plan --arm " + working: "mcp-server",
		"run one-call --rounds 1 --duration 100ms --out out/run --full --arm " + working: "tool0",
		"run one-call --out out/failed --arm " + failing:                                 "got REDACTED",
		"wire " + remote: "got REDACTED", "check " + failing: "could not be tested",
	} {
		bench := exec.Command("bench", strings.Fields(command)...)
		bench.Dir, bench.Env = dir, append(os.Environ(), "INHERITED="+randomSecret(random))
		output, _ := bench.CombinedOutput()
		if check(command, output); !strings.Contains(string(output), want) {
			t.Errorf("%s does not say %q:\n%s", command, want, output)
		}
	}
	err := filepath.WalkDir(filepath.Join(dir, "out"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		check(path, text)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
