package workloads

import "bytes"

// Text returns size bytes that need no escaping in any format. It ends in the
// serial number, so a cached or misrouted reply cannot pass for the right one.
func Text(size int, serial uint64) string {
	const filler, digits = "hello-world-", "0123456789abcdefghijklmnopqrstuvwxyz"
	text := bytes.Repeat([]byte(filler), size/len(filler)+1)[:size]
	for i := size - 1; i >= 0 && serial > 0; i-- {
		text[i] = digits[serial%uint64(len(digits))]
		serial /= uint64(len(digits))
	}
	return string(text)
}
