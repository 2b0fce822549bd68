package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wirecost/internal/server/checkout"
	"wirecost/internal/store"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@localhost"}, args...)...)
	command.Dir, command.Env = dir, checkout.Environ()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// repository has sdk/file with "old" at the tag v1, and with "new" at HEAD.
func repository(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git(t, dir, "init")
	write(t, dir+"/sdk/file", "old")
	write(t, dir+"/sdk/second", "")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "one")
	git(t, dir, "tag", "v1")
	write(t, dir+"/sdk/file", "new")
	git(t, dir, "commit", "-am", "two")
	return dir
}

func open(t *testing.T, dir, ref string) (source checkout.Source, copied string) {
	t.Helper()
	source, err := checkout.Open(t.Context(), dir, ref)
	if err != nil {
		t.Fatal(err)
	}
	target := t.TempDir()
	if err := source.CopyTo(t.Context(), target); err != nil {
		t.Fatal(err)
	}
	return source, source.Subfolder(target)
}

func read(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return "missing"
	}
	return string(content)
}

func TestARefIsCopiedAndTheCheckoutStaysAsItIs(t *testing.T) {
	dir := repository(t)
	write(t, dir+"/sdk/file", "edited")
	before, _ := checkout.Digest(os.DirFS(dir))
	// A git hook would leave these set.
	t.Setenv("GIT_DIR", dir+"/.git")
	t.Setenv("GIT_INDEX_FILE", dir+"/.git/index")

	source, copied := open(t, dir+"/sdk", "v1")
	if read(copied+"/file") != "old" || source.Dirty || source.Commit != git(t, dir, "rev-parse", "v1") {
		t.Errorf("got %q from %+v", read(copied+"/file"), source)
	}
	if described := git(t, copied, "describe", "--tags"); described != "v1" {
		t.Errorf("a build would take its version from %q", described)
	}
	open(t, dir+"/sdk", "")
	if after, _ := checkout.Digest(os.DirFS(dir)); after != before {
		t.Error("the checkout or its repository changed")
	}
}

func TestWithoutARefEditsCount(t *testing.T) {
	dir := repository(t)
	clean, _ := open(t, dir, "")
	if head := git(t, dir, "rev-parse", "HEAD"); clean.Dirty || clean.String() != dir+"@"+head[:12] {
		t.Errorf("a clean checkout is %+v", clean)
	}

	write(t, dir+"/sdk/file", "edited")
	write(t, dir+"/node_modules/large", "")
	if err := os.Remove(dir + "/sdk/second"); err != nil {
		t.Fatal(err)
	}
	edited, copied := open(t, dir, "")
	if !edited.Dirty || edited.Commit != clean.Commit || edited.Digest == clean.Digest {
		t.Errorf("an edited checkout is %+v, and was %+v", edited, clean)
	}
	for name, want := range map[string]string{
		"sdk/file": "edited", "sdk/second": "missing", "node_modules/large": "missing",
	} {
		if got := read(copied + "/" + name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestAnUntrackedFolderDoesNotTakeTheCommitOfTheRepositoryAroundIt(t *testing.T) {
	dir := repository(t)
	write(t, dir+"/copy/file", "mine")
	if source, copied := open(t, dir+"/copy", ""); source.Commit != "" || read(copied+"/file") != "mine" {
		t.Errorf("got %+v", source)
	}
}

func TestABadRefIsNamed(t *testing.T) {
	for dir, want := range map[string]string{repository(t): `no commit, branch or tag "v9"`,
		t.TempDir(): "needs a git"} {
		if _, err := checkout.Open(t.Context(), dir, "v9"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEditAfterOpeningIsNotCopiedUnderTheOldDigest(t *testing.T) {
	dir := t.TempDir()
	source, _ := open(t, dir, "")
	write(t, dir+"/file", "late")
	if err := source.CopyTo(t.Context(), t.TempDir()); err == nil {
		t.Error("the edit went unnoticed")
	}
}

func TestBenchsOwnResultsAreNoEdit(t *testing.T) {
	dir := repository(t) + "/sdk"
	clean, _ := open(t, dir, "")
	if _, err := store.Create(dir+"/results/new", store.Header{}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"old/run.json", "old/samples/1.csv.gz", "p/report.html", "p/profile.json"} {
		write(t, dir+"/results/"+name, "")
	}
	if source, _ := open(t, dir, ""); source.Dirty || source.Digest != clean.Digest {
		t.Errorf("with results in it, the checkout is %+v, and was %+v", source, clean)
	}
	write(t, dir+"/results/mine/run.json", "a file of the SDK's")
	if source, _ := open(t, dir, ""); !source.Dirty || source.Digest == clean.Digest {
		t.Errorf("with a new file, the checkout is %+v", source)
	}
}

func TestABranchFromBeforeTheOlderCommitCountsAsItsMerge(t *testing.T) {
	dir := repository(t)
	git(t, dir, "tag", "good")
	for _, from := range []string{"v1", "good"} {
		git(t, dir, "checkout", "-b", "from-"+from, from)
		git(t, dir, "commit", "--allow-empty", "-m", "after "+from)
		git(t, dir, "checkout", "-")
		git(t, dir, "merge", "--no-ff", "-m", "merge "+from, "from-"+from)
	}
	good, _ := open(t, dir, "good")
	head, _ := open(t, dir, "HEAD")
	log, err := head.Since(t.Context(), good)
	var subjects []string
	for _, commit := range log {
		subjects = append(subjects, commit.Subject)
	}
	if slices.Sort(subjects); err != nil || strings.Join(subjects, ", ") != "after good, merge good, merge v1" {
		t.Errorf("got %q, %v", subjects, err)
	}
}
