package linux

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A System is what a guest can learn of its host, apart from files.
type System struct {
	Groups []uint32
	Names  unix.Utsname
	Probes map[string]Probe
}

// System returns what the guest is told of this host.
func (h *Host) System() System { return System{h.groups, h.names, h.allProbes()} }

// NewRemoteHost is NewHost for the view and the system of another machine.
func NewRemoteHost(view *world.View, system System) (*Host, error) {
	h, err := NewHost(view)
	if err == nil {
		h.groups, h.names, h.remoteProbes = system.Groups, system.Names, system.Probes
	}
	return h, err
}

// Answer tells the model on another machine what the guest would find here.
func (h *Host) Answer(q world.Question) ([]byte, error) {
	if q.Topic != world.ProcText {
		return h.base.Answer(q)
	}
	if !slices.ContainsFunc(procFiles(), func(f procFile) bool { return f.path == q.Path && f.text == nil && f.path != pageMap }) {
		return nil, unix.ENOENT
	}
	return h.procText(q.Path)
}

// procText returns a file of the real /proc. Those that are shown do not change, so a remote is asked once.
func (h *Host) procText(own string) ([]byte, error) {
	remote := h.view.Remote()
	if remote == nil {
		return os.ReadFile("/proc/" + own)
	}
	known, ok := h.remoteProc.Load(own)
	if !ok {
		known, _ = h.remoteProc.LoadOrStore(own, remote(world.Question{Topic: world.ProcText, Path: own}))
	}
	answer := known.(world.Answer)
	if answer.Errno != 0 {
		return nil, answer.Errno
	}
	return answer.Data, nil
}
