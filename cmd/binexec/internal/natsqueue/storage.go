package natsqueue

import (
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// The server's codes for a request beyond its limits or the account's, which the client does not name.
const (
	codeNoMemory          jetstream.ErrorCode = 10028
	codeNoDisk            jetstream.ErrorCode = 10047
	codeTooManyPending    jetstream.ErrorCode = 10121
	codeStreamIsOversized jetstream.ErrorCode = 10122
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}

// A storage says how each of a campaign's two streams is kept.
type storage struct {
	kind     jetstream.StorageType
	maxBytes int64 // zero for no limit
}

// storageFor returns what an account's limits allow. A size that must be stated is reserved, so it leaves room for other campaigns.
func storageFor(account *jetstream.AccountInfo) storage {
	const largest, share = 1 << 30, 8
	limits := account.Limits
	if oneReplica, ok := account.Tiers["R1"]; ok {
		limits = oneReplica.Limits
	}
	s, total, each := storage{kind: jetstream.FileStorage}, limits.MaxStore, limits.StoreMaxStreamBytes
	if total == 0 && limits.MaxMemory != 0 {
		s.kind, total, each = jetstream.MemoryStorage, limits.MaxMemory, limits.MemoryMaxStreamBytes
	}
	if !limits.MaxBytesRequired && each <= 0 {
		return s
	}
	s.maxBytes = largest
	for _, limit := range []int64{total / share, each} {
		if limit > 0 {
			s.maxBytes = min(s.maxBytes, limit)
		}
	}
	return s
}

// halved returns what to ask for next if the server has refused s for its size. Nobody tells how much the server itself has left.
func (s storage) halved(refusal error) (smaller storage, ok bool) {
	const smallest = 4 << 20 // a program with its C library
	s.maxBytes /= 2
	return s, s.maxBytes >= smallest && (hasCode(refusal, codeNoDisk) || hasCode(refusal, codeNoMemory) || hasCode(refusal, codeStreamIsOversized))
}
