package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
	pageName  = regexp.MustCompile(`\b(docs/[\w./-]+\.(?:md|json|svg))(?:#([\w-]+))?`)
	goDoc     = regexp.MustCompile(`go doc (\./[\w/]+)`)
	helpCall  = regexp.MustCompile("[`\"]bench\\s+help\\s+([a-z][\\w\\s-]*)[`\"]")
)

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// filesUnder lists the files with one of the extensions, leaving out what is generated or installed.
func filesUnder(t *testing.T, root string, extensions ...string) (paths []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".venv", "node_modules", "results"}, entry.Name()):
			return filepath.SkipDir
		case slices.Contains(extensions, filepath.Ext(path)):
			paths = append(paths, filepath.ToSlash(path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// manual moves to the repository's top, and lists the README and the pages under docs.
func manual(t *testing.T) []string {
	t.Chdir("../..")
	return append(filesUnder(t, "docs", ".md"), "README.md")
}

// checkTarget wants a file to exist and, if there is an anchor, to have that heading as GitHub names it.
func checkTarget(t *testing.T, where, path, anchor string) {
	if _, err := os.Stat(path); err != nil {
		t.Errorf("%s: %v", where, err)
		return
	}
	if anchor == "" {
		return
	}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(readText(t, path), ""), -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return
		}
	}
	t.Errorf("%s: %s has no heading #%s", where, path, anchor)
}

func TestEveryLinkInTheManualResolves(t *testing.T) {
	for _, path := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(readText(t, path), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			checkTarget(t, path, target, match[2])
		}
	}
}

func TestWhateverNamesAPageOrATopicNamesOneThatExists(t *testing.T) {
	t.Chdir("../..")
	pages, helps := 0, 0
	for _, path := range filesUnder(t, ".", ".go", ".md", ".py", ".js", ".sh", ".yml", ".yaml", ".conf", ".html") {
		text := readText(t, path)
		for _, match := range pageName.FindAllStringSubmatch(text, -1) {
			checkTarget(t, path, match[1], match[2])
			pages++
		}
		for _, match := range goDoc.FindAllStringSubmatch(text, -1) {
			checkTarget(t, path, match[1], "")
		}
		for _, match := range helpCall.FindAllStringSubmatch(text, -1) {
			checkTopic(t, path, strings.Fields(match[1]))
			helps++
		}
	}
	if pages < 10 || helps < 5 {
		t.Errorf("found only %d names of pages and %d calls of bench help", pages, helps)
	}
}

// checkTopic wants bench help to have something to say on its arguments.
func checkTopic(t *testing.T, where string, args []string) {
	if _, code := benchHelp(t, args...); code != exitOK {
		t.Errorf("%s: bench help has nothing on %q", where, args)
	}
}

// A manual that only grows stops being read. To add to it, shorten something else.
func TestTheManualIsShort(t *testing.T) {
	const mostPages, mostWords = 18, 18_000
	paths, words := manual(t), 0
	readme := readText(t, "README.md")
	for _, path := range paths {
		words += len(strings.Fields(readText(t, path)))
		if path != "README.md" && !strings.Contains(readme, "("+path+")") {
			t.Errorf("the README does not link to %s", path)
		}
	}
	if pages := len(paths) - 1; pages > mostPages || words > mostWords {
		t.Errorf("the manual has %d pages and %d words; the most is %d and %d", pages, words, mostPages, mostWords)
	}
}
