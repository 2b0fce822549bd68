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
	// plainName matches what is surely a variable's name. People put a credential in its place by mistake.
	plainName = regexp.MustCompile(`^[A-Z]+(\d{1,2}[A-Z]?)?(_[A-Z]*\d{0,2}[A-Z]*)*$`)
	notInName = regexp.MustCompile(`\W`)
)

// input is a value that VS Code asks its user for.
type input struct {
	ID      string `json:"id"`
	Default scalar `json:"default"`
}

// filler fills in the variables of one entry, and keeps the first error.
type filler struct {
	Endpoint
	file *File
	err  error
}

func (f *filler) fail(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (f *filler) fill(key, text string) string {
	references := f.file.client.references
	if references == nil {
		return text
	}
	size := len(text)
	return references.ReplaceAllStringFunc(text, func(written string) string {
		if f.err != nil {
			return ""
		}
		parts := map[string]string{}
		for i, part := range references.FindStringSubmatch(written) {
			parts[references.SubexpNames()[i]] += part
		}
		value := f.resolve(key, written, parts["kind"], parts["name"], parts["default"])
		if size += len(value); size > maxSize {
			f.fail(key, errors.New("with its variables filled in, the text is larger than the limit of 16 MiB"))
		}
		return value
	})
}

// resolve returns the value of one reference.
func (f *filler) resolve(key, written, kind, name, fallback string) string {
	fallback, hasFallback := strings.CutPrefix(fallback, ":-")
	switch kind {
	case "":
		if value := f.file.predefined(name); value != "" {
			return value
		}
	case "input":
		if i := slices.IndexFunc(f.file.inputs, func(in input) bool { return in.ID == name }); i >= 0 && !hasFallback {
			// References in it would be another input's, and could lead in a circle.
			fallback = strings.ReplaceAll(string(f.file.inputs[i].Default), "${input:", "${env:INPUT_")
			hasFallback = fallback != ""
		}
		name = "INPUT_" + strings.ToUpper(notInName.ReplaceAllString(name, "_"))
	case "file":
		text, err := readText(absolute(filepath.Dir(f.file.path), name))
		if err != nil {
			f.fail(key, errUnreadable)
		}
		f.Variables[written] = strings.TrimSpace(string(text))
		return f.Variables[written]
	case "env":
	default:
		if kind != "workspaceFolder" || name != filepath.Base(f.file.workspace) {
			f.fail(key, fmt.Errorf("only the editor knows the value of ${%s:...}", kind))
		}
		return f.file.workspace
	}
	switch value := f.variable(name); {
	case value != "":
		return value
	case hasFallback:
		return f.fill(key, fallback)
	case kind == "" && f.Env[name] != "":
		return written // the server fills this in from its own env, as mcp-remote does in a header
	case f.file.client.unset == refused || kind == "input":
		f.fail(key, errors.New(lacking(name)))
		return ""
	}
	_, set := os.LookupEnv(name)
	if !strings.Contains(written, "{") && !strings.Contains(name, "_") {
		name = "" // it may be the end of a password with a $ in it
	}
	if note := key + ": " + lacking(name) + "; the client goes on all the same"; !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
	if set || f.file.client.unset == leftEmpty {
		return ""
	}
	return written
}

// variable returns "" for a variable that is empty or not set.
func (f *filler) variable(name string) string {
	f.Variables[name] = cmp.Or(os.Getenv(name), f.file.dotEnv[name])
	return f.Variables[name]
}

func lacking(name string) string {
	if _, set := os.LookupEnv(name); set {
		return "the environment variable " + name + " is empty"
	} else if plainName.MatchString(name) {
		return "the environment variable " + name + " is not set"
	}
	return "it names an environment variable that is not set"
}

// predefined returns a variable that a client sets itself, or "".
func (f *File) predefined(name string) string {
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd", "workspacePath", "extensionPath":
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
