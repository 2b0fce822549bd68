package stats

// A gate measures until it is decided. Each look at its figures is one more chance to be misled by noise, so it looks
// seldom, each time after half as many rounds again, and each look may use only a share of the allowed error. The
// shares add up to less than one, so the error rates hold wherever the gate stops. A gate that runs out of time
// between two looks is judged with the share of the look that it did not reach.

// lookShares are those of the first looks. Each later look has half the share of the one before.
var lookShares = []float64{0.2, 0.25, 0.2, 0.15, 0.1, 0.05}

// NextLook returns the first look that comes with this many rounds or more, and its share of the error.
func NextLook(first, rounds int) (at int, share float64) {
	at, share = first, lookShares[0]
	for look := 1; at < rounds; look++ {
		if at, share = at+(at+1)/2, share/2; look < len(lookShares) {
			share = lookShares[look]
		}
	}
	return at, share
}
