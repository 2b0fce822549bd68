package mcpconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// reference matches ${NAME}, ${KIND:NAME} and either with :-DEFAULT, which may hold a
	// reference itself. Other uses of ${ belong to a shell, and are left for it.
	reference = regexp.MustCompile(
		`\$\{(?:(env|input|command|config|workspaceFolder):([^-}:][^}:]*)|([A-Za-z_]\w*|/))` +
			`(:-(?:\$\{[^{}]*\}|[^}])*)?\}`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInName    = regexp.MustCompile(`\W`)
)

// input is a value that VS Code asks its user for.
type input struct {
	ID      string `json:"id"`
	Default scalar `json:"default"`
}

// filler fills in the variables of one entry, and keeps the first error.
type filler struct {
	file               *File
	variables, written map[string]string
	// serverEnv is the entry's own env, once that has been filled in.
	serverEnv map[string]string
	err       error
}

func (f *filler) fail(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (f *filler) fill(key, text string) string {
	if f.file.literal {
		return text
	}
	filled, shown := f.expand(key, text)
	if filled != shown {
		f.written[filled] = shown
	}
	return filled
}

// expand returns a text with all its references filled in, and with only those that cannot be secret.
func (f *filler) expand(key, text string) (filled, shown string) {
	var all, public strings.Builder
	for f.err == nil {
		at := reference.FindStringIndex(text)
		if at == nil {
			break
		}
		value, valueShown := f.resolve(key, reference.FindStringSubmatch(text[at[0]:at[1]]))
		all.WriteString(text[:at[0]] + value)
		public.WriteString(text[:at[0]] + valueShown)
		if text = text[at[1]:]; all.Len() > maxSize {
			f.fail(key, errors.New("with its variables filled in, the text is larger than the limit of 16 MiB"))
		}
	}
	return all.String() + text, public.String() + text
}

// resolve is expand for one match of reference.
func (f *filler) resolve(key string, match []string) (value, shown string) {
	kind, name := match[1], cmp.Or(match[2], match[3])
	fallback, hasFallback := strings.CutPrefix(match[4], ":-")
	switch kind {
	case "":
		if value := f.file.predefined(name); value != "" {
			return value, value
		}
	case "input":
		if i := slices.IndexFunc(f.file.inputs, func(in input) bool { return in.ID == name }); i >= 0 && !hasFallback {
			// References in it would be another input's, and could lead in a circle.
			fallback = strings.ReplaceAll(string(f.file.inputs[i].Default), "${input:", "${env:INPUT_")
			hasFallback = fallback != ""
		}
		name = "INPUT_" + strings.ToUpper(notInName.ReplaceAllString(name, "_"))
	case "env":
	default:
		if kind == "workspaceFolder" && name == filepath.Base(f.file.workspace) {
			return f.file.workspace, f.file.workspace
		}
		f.fail(key, fmt.Errorf("only the editor knows the value of ${%s:%s}", kind, name))
		return "", ""
	}
	value, err := f.variable(name)
	switch {
	case err == nil:
		return value, "${" + name + "}"
	case hasFallback:
		return f.expand(key, fallback)
	case kind == "" && f.serverEnv[name] != "":
		// The server fills this in from its own env, as mcp-remote does in a header.
		return match[0], match[0]
	case kind == "input":
		err = fmt.Errorf("the input %s has no value; set the environment variable %s", match[2], name)
	}
	f.fail(key, err)
	return "", ""
}

func (f *filler) variable(name string) (string, error) {
	value, set := os.LookupEnv(name)
	switch {
	case !set:
		return "", fmt.Errorf("the environment variable %s is not set", name)
	case value == "":
		return "", fmt.Errorf("the environment variable %s is empty", name)
	}
	f.variables[name] = value
	return value, nil
}

// predefined returns a variable that a client sets itself, or "".
func (f *File) predefined(name string) string {
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd":
		return f.workspace
	case "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT":
		return cmp.Or(os.Getenv(name), f.workspace)
	case "workspaceFolderBasename":
		return filepath.Base(f.workspace)
	case "userHome":
		home, _ := os.UserHomeDir() // without one, the variable has no value
		return home
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	return ""
}
