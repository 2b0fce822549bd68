// Package rawio reads and writes without waking the Go runtime's monitor thread.
//
// That thread sleeps while a program is idle. The next ordinary system call
// wakes it, and it then wakes itself every few tens of microseconds. A paced
// driver is idle before every request, so the monitor would run inside every
// timed span, often on the server's core. Calls that cannot block need no
// monitor, so they are made here without telling the scheduler.
package rawio
