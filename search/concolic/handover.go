package concolic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A handover is a program's passing of its input to another, such as a decompressor, which a child executes.
// Nothing that the other does is counted, so such a run is not worth its time, unless the program reads no input by itself.
type handover struct {
	isOptional bool // some run has read its input without one
	// Of the present run.
	cuts, isRead, isMade bool
}

func (h *handover) begin() { h.isRead, h.isMade = false, false }

func (h *handover) noteRead(m *machine.Machine) {
	if h.isRead = true; !guest.Kernel(m.State()).IsForeign() {
		return
	}
	if h.isMade = true; h.cuts {
		m.Finish(machine.End{Kind: machine.Dropped, Reason: "another program reads the input"})
	}
}

func (h *handover) end() { h.isOptional = h.isOptional || h.isRead && !h.isMade }
