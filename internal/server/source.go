package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/server/checkout"
)

// Tree is a copy of an arm's source, after its build.
type Tree struct {
	checkout.Source
	// root holds the copy of the whole repository.
	root string
}

// Trees makes the copies in which the arms with a source run. The zero value is ready for use.
//
// They are not cached as installations are. What a user's build depends on, such as its compiler, is not known, and
// a server may write to its folder: either would set an old copy apart from a new one. Nor can a copy be moved,
// since a virtual environment holds its own path.
type Trees struct{ built map[string]Tree }

// For returns the tree of each arm that has a source, by the arm's name. Arms that build the same share one. The
// trees of an earlier call are used again or removed.
func (t *Trees) For(ctx context.Context, all []plan.Arm, progress func(line string)) (map[string]Tree, error) {
	earlier := Trees{t.built}
	defer earlier.Remove()
	t.built = map[string]Tree{}
	trees := map[string]Tree{}
	for i, arm := range all {
		if arm.Source == "" {
			continue
		}
		// A branch may move, and a log in the folder may grow, between two looks.
		if twin := slices.IndexFunc(all[:i], func(other plan.Arm) bool {
			return other.Source == arm.Source && other.SourceRef == arm.SourceRef && recipe(other) == recipe(arm)
		}); twin >= 0 {
			trees[arm.Name] = trees[all[twin].Name]
			continue
		}
		source, err := checkout.Open(ctx, arm.Source, arm.SourceRef)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), plan.Invalid(fmt.Errorf("arm %s: %w", arm.Name, err)))
		}
		key := source.Commit + source.Digest + recipe(arm)
		if tree, found := earlier.built[key]; found {
			t.built[key] = tree
			delete(earlier.built, key)
		}
		if _, found := t.built[key]; !found {
			tree, err := build(ctx, arm, source, progress)
			if err != nil {
				return nil, cmp.Or(ctx.Err(), fmt.Errorf("arm %s: %w", arm.Name, err))
			}
			t.built[key] = tree
		}
		trees[arm.Name] = Tree{source, t.built[key].root}
	}
	return trees, nil
}

func recipe(arm plan.Arm) string { return fmt.Sprintf("%q %q", arm.Build, buildEnv(arm)) }

// Remove deletes every tree.
func (t *Trees) Remove() {
	for _, tree := range t.built {
		_ = os.RemoveAll(tree.root) // in the system's temporary folder
	}
	t.built = nil
}

func build(ctx context.Context, arm plan.Arm, source checkout.Source, progress func(string)) (tree Tree, err error) {
	tree.Source = source
	if tree.root, err = os.MkdirTemp("", "wirecost-source-"); err != nil {
		return tree, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(tree.root)
		}
	}()
	if err = source.CopyTo(ctx, tree.root); err == nil {
		err = tree.checkPaths(arm)
	}
	if _, lacking := os.Stat(filepath.Join(source.Dir, "node_modules")); lacking == nil && len(arm.Build) == 0 {
		progress("warning: node_modules is not copied from " + source.Dir + "; build=[npm,ci] would make it")
	}
	if err != nil || len(arm.Build) == 0 {
		return tree, err
	}
	progress("building " + source.String())
	if _, err := runTool(ctx, tree.Subfolder(tree.root), buildEnv(arm), arm.Build); err != nil {
		return tree, fmt.Errorf("cannot build %s: %s", source, arm.Scrubber().Replace(err.Error()))
	}
	return tree, nil
}

// checkPaths refuses a command that reaches past the copy, to a file of which the commit has its own version.
func (t Tree) checkPaths(arm plan.Arm) error {
	for _, argument := range slices.Concat(arm.Build, arm.Command) {
		if relative, inside := arm.InSource(argument); inside && t.Ref != "" {
			if _, err := os.Stat(filepath.Join(t.Subfolder(t.root), relative)); err == nil {
				return plan.Invalid(errors.New(arm.Scrubber().Replace(fmt.Sprintf(
					"%s is in the folder itself, and not at the ref; write %s", argument, relative))))
			}
		}
	}
	return nil
}

// buildEnv is the arm's env, without what only a running server can have.
func buildEnv(arm plan.Arm) (env []string) {
	for name, value := range arm.Env {
		if !strings.Contains(value, "{{") {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env)
	return env
}

// inTree returns an arm as it runs in the copy of its source, if it has one.
func (l *Local) inTree(arm plan.Arm) plan.Arm {
	if tree, found := l.Trees[arm.Name]; found {
		relative, _ := arm.InSource(arm.Dir)
		arm.Dir = filepath.Join(tree.Subfolder(tree.root), relative)
	}
	return arm
}

// startInTree starts an arm's command in the copy of its source, if it has one.
func (l *Local) startInTree(ctx context.Context, arm plan.Arm, start func(plan.Arm) (*Server, error)) (*Server, error) {
	tree, found := l.Trees[arm.Name]
	if !found {
		return start(arm)
	}
	arm = l.inTree(arm)
	// A Python that the arms share would otherwise import an installed or editable package, the same one for all.
	top := tree.Subfolder(tree.root)
	if ownPython, _ := fs.Glob(os.DirFS(top), "*/pyvenv.cfg"); ownPython == nil {
		arm = prepend(arm, "PYTHONPATH", string(os.PathListSeparator), filepath.Join(top, "src"), top)
	}
	server, err := start(arm)
	if err == nil {
		server.Checkout, server.SDKVersion = tree.Source, tree.String()
	} else if ctx.Err() == nil && len(arm.Build) == 0 {
		err = fmt.Errorf("%w\nIt ran in a copy of %s, which has no node_modules, no virtual environment and, at a "+
			"ref, no file that git ignores; the key build can make them", err, tree)
	}
	return server, err
}

// prepend puts some items before those of a variable that the arm's command gets.
func prepend(arm plan.Arm, name, separator string, items ...string) plan.Arm {
	value, own := arm.Environment()[name]
	if !own && !slices.Contains(arm.Withheld(), name) {
		value = os.Getenv(name)
	}
	if value != "" {
		items = append(items, value)
	}
	env := map[string]string{}
	maps.Copy(env, arm.Env)
	env[name], arm.Env = strings.Join(items, separator), env
	return arm
}
