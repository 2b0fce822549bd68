package checkout

import (
	"context"
	"fmt"
	"strings"
)

// Commit is one entry of a repository's log.
type Commit struct {
	ID, Subject string
	Parents     []string
}

// Since returns the commits that descend from an older source and lead to this one, with parents before their children.
// A branch that left before the older source is there only as its merge. Its own commits lack some of the older
// source's changes, so they could differ from it through no fault of theirs.
func (s Source) Since(ctx context.Context, older Source) ([]Commit, error) {
	if older.Commit == s.Commit {
		return nil, fmt.Errorf("%s and %s are the same commit", older.Ref, s.Ref)
	}
	if _, err := git(ctx, s.Dir, "merge-base", "--is-ancestor", older.Commit, s.Commit); err != nil {
		return nil, fmt.Errorf("%s is not an ancestor of %s; git merge-base names the commit at which they part, "+
			"and a shallow clone needs git fetch --unshallow", older.Ref, s.Ref)
	}
	log, err := git(ctx, s.Dir, "log", "--no-show-signature", "--topo-order", "--reverse", "--format=%H %P%x09%s",
		"--ancestry-path", older.Commit+".."+s.Commit, "--")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for line := range strings.SplitSeq(log, "\n") {
		ids, subject, _ := strings.Cut(line, "\t")
		id, parents, _ := strings.Cut(ids, " ")
		commits = append(commits, Commit{ID: id, Subject: subject, Parents: strings.Fields(parents)})
	}
	return commits, nil
}
