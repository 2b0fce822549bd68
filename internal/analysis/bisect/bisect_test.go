package bisect

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func line(length int) (history []Commit) {
	for i := range length {
		history = append(history, Commit{ID: fmt.Sprint(i), Parents: []string{fmt.Sprint(i - 1)}})
	}
	return history
}

// search plants a regression, and returns the candidates' ids and the number of measurements.
// A commit in unclear gets that verdict, but for an undecided one that is measured longer.
func search(history []Commit, planted int, unclear map[string]Verdict) (ids []string, tries int) {
	bad := map[string]bool{history[planted].ID: true}
	for _, commit := range history {
		bad[commit.ID] = bad[commit.ID] || slices.ContainsFunc(commit.Parents, func(id string) bool { return bad[id] })
	}
	candidates, _ := Search(history, func(commit Commit, longer bool) (Verdict, error) {
		tries++
		switch {
		case unclear[commit.ID] != "" && !longer:
			return unclear[commit.ID], nil
		case bad[commit.ID]:
			return Bad, nil
		}
		return Good, nil
	})
	for _, commit := range candidates {
		ids = append(ids, commit.ID)
	}
	return ids, tries
}

func TestSixteenCommitsTakeFourTries(t *testing.T) {
	for planted := range 16 {
		ids, tries := search(line(16), planted, nil)
		if !slices.Equal(ids, []string{fmt.Sprint(planted)}) || tries != 4 {
			t.Errorf("planted %d, found %v in %d tries", planted, ids, tries)
		}
	}
}

func TestCommitsThatCannotBeJudged(t *testing.T) {
	for _, c := range []struct {
		unclear map[string]Verdict
		want    []string
	}{
		{map[string]Verdict{"7": Skipped, "11": Skipped}, []string{"9"}},
		{map[string]Verdict{"7": Skipped, "8": Skipped}, []string{"7", "8", "9"}},
		{map[string]Verdict{"9": Skipped}, []string{"9", "10"}},
		{map[string]Verdict{"8": Undecided, "9": Undecided}, []string{"9"}},
	} {
		if ids, _ := search(line(16), 9, c.unclear); !slices.Equal(ids, c.want) {
			t.Errorf("with %v: got %v, want %v", c.unclear, ids, c.want)
		}
	}
}

func TestAnyCommitIsFoundAmongMerges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		history := line(2 + random.IntN(100))
		last := len(history) - 1
		for i := range last {
			history[i].Parents = []string{fmt.Sprint(i - 1 - random.IntN(3)), fmt.Sprint(i - 1 - random.IntN(9))}
			history[last].Parents = append(history[last].Parents, history[i].ID)
		}
		planted := random.IntN(len(history))
		if ids, _ := search(history, planted, nil); !slices.Equal(ids, []string{fmt.Sprint(planted)}) {
			t.Fatalf("planted %d and found %v in %v", planted, ids, history)
		}
	}
}

func TestASearchThatCannotFinishKeepsItsCandidates(t *testing.T) {
	interrupted := errors.New("interrupted")
	candidates, err := Search(line(16), func(commit Commit, _ bool) (Verdict, error) {
		if commit.ID == "7" {
			return Good, nil
		}
		return Bad, interrupted
	})
	if len(candidates) != 8 || !errors.Is(err, interrupted) {
		t.Errorf("got %v and %v", candidates, err)
	}
	tries := 0
	candidates, _ = Search(line(4), func(Commit, bool) (Verdict, error) { tries++; return Undecided, nil })
	if len(candidates) != 4 || tries != 6 {
		t.Errorf("got %v in %d tries", candidates, tries)
	}
}
