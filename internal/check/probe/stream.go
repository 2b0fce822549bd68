package probe

// AddReply completes the latest exchange with a reply that came on a stream of its own.
func (s *Subject) AddReply(reply []byte) {
	if evidence := s.finding.evidence; len(evidence) > 0 && len(reply) > 0 {
		last := &evidence[len(evidence)-1]
		last.Reply += "\n" + excerpt(s.Scrub(string(reply)), maxEvidence)
		last.ReplyBytes += int64(len(reply))
	}
}
