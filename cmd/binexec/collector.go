package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/guest"
)

// tuneCollector trades memory for speed within the budget: states are many and short-lived.
func tuneCollector(limit uint64) {
	percent := debug.SetGCPercent(-1)
	prepareHeap(min(limit/4, 512<<20))
	if os.Getenv("GOGC") == "" {
		percent = 400
	}
	debug.SetGCPercent(percent)
	const beyondHeap = 32 << 20 // our own code, mostly
	debug.SetMemoryLimit(int64(limit - limit/16 - min(limit/4, beyondHeap)))
}

// spareMemory collects more often for a large program or input, whose long-lived data tuneCollector would multiply.
func spareMemory(program *guest.Program) {
	const largeInput = 1 << 15
	if os.Getenv("GOGC") == "" && (program.IsLarge() || program.Shape().Size() > largeInput) {
		debug.SetGCPercent(100)
	}
}

// prepareHeap has the runtime take the start of its heap at once, so that huge pages can be asked for. A fresh page
// is often read before it is written, so the kernel maps it twice, and the second time interrupts every other core.
func prepareHeap(size uint64) {
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
