// Package cluster is what a search asks of other processes: to take tasks and reply to them.
// Both are opaque here. cmd/binexec/internal/natsqueue carries them over NATS.
package cluster

import "context"

// An ID names a task among those of one Cluster.
type ID uint64

// A Reply is what came of a task.
type Reply struct {
	Task ID
	Data []byte
	// Failure is the text of the handler's error. Data is then empty.
	Failure string
}

// A Cluster has tasks done. A task may be done more than once, as when a worker dies, but it gets one reply.
// It serves one search at a time.
type Cluster interface {
	// Submit returns once the task is safely queued. It outlasts an outage, and fails only for good or when ctx ends.
	Submit(ctx context.Context, task []byte) (ID, error)
	// Next waits for a reply to a task that has had none and has not been withdrawn.
	Next(ctx context.Context) (Reply, error)
	// Withdraw gives up all the tasks that have had no reply. Handlers that are at work on them may be cancelled.
	Withdraw(ctx context.Context) error
	// Workers estimates how many tasks can be worked on at once. It is at least one.
	Workers() int
}

// A Handler does a task. Calls may overlap. Once ctx ends it returns soon, with what it has or with an error.
type Handler func(ctx context.Context, task []byte) (reply []byte, err error)
