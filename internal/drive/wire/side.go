package wire

import (
	"wirecost/arms"
	"wirecost/internal/store/measure"
)

// Side implements arms.Link. The side link closes with this one.
func (l *Link) Side() arms.Link {
	if l.main != nil {
		return l
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.side == nil {
		config := l.config
		config.Pipes = nil
		l.side = NewLink(l.ctx, config)
		l.side.main, l.side.learned = l, l.learned
	}
	return l.side
}

// Count implements arms.Link.
func (l *Link) Count(traffic arms.Traffic) {
	if l.main != nil {
		l.main.countSide(traffic)
		return
	}
	l.meter.roundTrips.Add(traffic.RoundTrips)
	l.meter.events.Add(traffic.Events)
	l.meter.requestBody.Add(traffic.RequestBytes)
	l.meter.responseBody.Add(traffic.ResponseBytes)
	l.countApart(traffic)
}

// countSide takes messages that were reported to the side link. On sockets,
// the side link's own meter has their bytes already.
func (l *Link) countSide(traffic arms.Traffic) {
	l.countApart(traffic)
	if l.config.Pipes == nil {
		return
	}
	sent, received := asLine(traffic.RequestBytes), asLine(traffic.ResponseBytes)
	l.meter.setAside(measure.Counts{SentBytes: sent, ReceivedBytes: received})
}

// countApart takes the parts of a report that are never an operation's traffic.
func (l *Link) countApart(traffic arms.Traffic) {
	if traffic.Renewals != 0 || traffic.StrayBytes != 0 {
		l.meter.renewals.Add(traffic.Renewals)
		l.meter.stray.Add(traffic.StrayBytes)
		l.meter.received.Add(-traffic.StrayBytes)
	}
}

// Counts returns all traffic so far.
func (l *Link) Counts() measure.Counts {
	counts := l.meter.read()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.side != nil {
		counts.SideBytes += l.side.meter.sent.Load() + l.side.meter.received.Load()
	}
	return counts
}
