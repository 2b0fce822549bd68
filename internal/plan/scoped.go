package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// maxScopedLines bounds how often a text is read again. Past it, the parser's own error stands.
const maxScopedLines = 50

// scopedName matches the start of a value: a quoted text, or a name such as @scope/name.
var scopedName = regexp.MustCompile(
	`(^\s*|[\[,]\s*|[:-]\s+)(?:"(?:[^"\\]|\\.)*"|'[^']*'|(@[\w.-]+/[^\s,\[\]{}"'\\]+))`)

// tokenize reads YAML in which the names of npm packages may stand without quotes, as people
// type them. YAML reserves their @, so this changes the meaning of no valid text.
func tokenize(text string) token.Tokens {
	tokens := lexer.Tokenize(text)
	for range maxScopedLines {
		i := slices.IndexFunc(tokens, func(t *token.Token) bool { return t.Type == token.InvalidType })
		if i < 0 || !strings.HasSuffix(tokens[i].Value, "@") {
			break
		}
		lines := strings.Split(text, "\n")
		line := &lines[min(max(tokens[i].Position.Line, 1), len(lines))-1]
		*line = scopedName.ReplaceAllStringFunc(*line, func(found string) string {
			if parts := scopedName.FindStringSubmatch(found); parts[2] != "" {
				return parts[1] + `"` + parts[2] + `"`
			}
			return found
		})
		quoted := strings.Join(lines, "\n")
		if quoted == text {
			break
		}
		text, tokens = quoted, lexer.Tokenize(quoted)
	}
	return tokens
}
