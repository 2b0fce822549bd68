// Package bisect finds the commit that brought in a regression.
//
// The candidates are the commits on the way from the good end to the bad one.
// A bad commit keeps only itself and its ancestors as candidates, and a good one
// rules those out. The search tries the commit that splits the candidates most
// evenly, so merges need no special case. A commit that cannot be judged stays a
// candidate, and the search goes on around it.
package bisect

import (
	"math/big"
	"math/bits"
)

// Commit is one commit with the ids of its parents.
type Commit struct {
	ID, Subject string
	Parents     []string
}

// Verdict is how a commit compares with the good end.
type Verdict string

// The verdicts. A skipped commit could not be built or run.
const (
	Good      Verdict = "good"
	Bad       Verdict = "bad"
	Skipped   Verdict = "skipped"
	Undecided Verdict = "undecided"
)

// Judge measures one commit. With longer, it gets more time than usual. An error ends the search.
type Judge func(commit Commit, longer bool) (Verdict, error)

// Search returns the commits that may be the first bad one, the oldest first; one alone is the answer.
// They are valid after an error too. In history, parents come before their children, and the last is the bad end.
//
// A longer measurement is costly, so an undecided commit gets one only if no other commit can rule it out.
func Search(history []Commit, judge Judge) (candidates []Commit, err error) {
	reach := ancestry(history)
	bad := len(history) - 1
	open := new(big.Int).Set(reach[bad])
	verdicts, retried := make([]Verdict, len(history)), make([]bool, len(history))
	for err == nil {
		next := middle(open, reach, func(i int) bool { return i != bad && verdicts[i] == "" })
		if next < 0 {
			next = middle(open, reach, func(i int) bool { return verdicts[i] == Undecided && !retried[i] })
			if next < 0 {
				break
			}
			retried[next] = true
		}
		switch verdicts[next], err = judge(history[next], retried[next]); {
		case err != nil:
		case verdicts[next] == Bad:
			open.And(open, reach[next])
			bad = next
		case verdicts[next] == Good:
			open.AndNot(open, reach[next])
		}
	}
	for i, commit := range history {
		if open.Bit(i) == 1 {
			candidates = append(candidates, commit)
		}
	}
	return candidates, err
}

// ancestry returns, for each commit, the set of its own index and those of its ancestors.
func ancestry(history []Commit) []*big.Int {
	reach, byID := make([]*big.Int, len(history)), map[string]*big.Int{}
	for i, commit := range history {
		reach[i] = new(big.Int).SetBit(new(big.Int), i, 1)
		for _, parent := range commit.Parents {
			if byID[parent] != nil {
				reach[i].Or(reach[i], byID[parent])
			}
		}
		byID[commit.ID] = reach[i]
	}
	return reach
}

// middle returns the eligible candidate whose worse verdict would leave the fewest, or -1.
func middle(open *big.Int, reach []*big.Int, eligible func(int) bool) int {
	all := size(open)
	best, fewest := -1, all+1
	for i := range reach {
		if open.Bit(i) == 1 && eligible(i) {
			ifBad := size(new(big.Int).And(open, reach[i]))
			if left := max(ifBad, all-ifBad); left < fewest {
				best, fewest = i, left
			}
		}
	}
	return best
}

func size(set *big.Int) (count int) {
	for _, word := range set.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}
