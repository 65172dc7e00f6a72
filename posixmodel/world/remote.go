package world

import "syscall"

// A Topic is what a Question asks about a path.
type Topic uint8

// The topics.
const (
	Status    Topic = iota // of a guest's path that is free of links
	Listing                // of such a directory
	Contents               // of such a file
	ProcText               // of a file that the model takes from the real /proc, named from there on
	DebugFile              // the separate debug file of the module at a guest's path
)

// IsFile reports whether answers are whole files, which are worth keeping.
func (t Topic) IsFile() bool { return t == Contents || t == DebugFile }

// A Question is what a model would have asked its own host, were the guest's files there.
type Question struct {
	Topic Topic
	Path  string
}

// An Answer has data unless it has an error.
type Answer struct {
	Errno syscall.Errno
	Data  []byte
}

// A Remote is the machine that has a guest's files. It is safe for concurrent use.
type Remote func(Question) Answer

// RemoteHost takes the place of host paths in a remote view. No system call accepts it.
const RemoteHost = "\x00"

// From returns another machine's view as it is seen from here: it shows nothing of this host.
func (v View) From(remote Remote) *View {
	mounts := make([]Mount, len(v.Mounts))
	for i, m := range v.Mounts {
		mounts[i] = Mount{Guest: m.Guest, Host: RemoteHost, Link: m.Link, IsBlank: m.IsBlank}
	}
	v.Mounts, v.remote = mounts, remote
	return &v
}

// Remote returns the machine that has the view's files, or nil if it is this one.
func (v *View) Remote() Remote { return v.remote }
