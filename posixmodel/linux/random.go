package linux

import (
	"math/rand/v2"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// randomBytes returns the next bytes of a sequence that is the same in every run.
func (k *Kernel) randomBytes(count int) []byte {
	k.draws++
	source := rand.NewPCG(k.draws, 0)
	data := make([]byte, 0, count+7)
	for len(data) < count {
		data = le.AppendUint64(data, source.Uint64())
	}
	return data[:count]
}

func (c *call) getrandom() (uint64, error) {
	if flags := c.int(2) &^ unix.GRND_NONBLOCK; flags != 0 && flags != unix.GRND_RANDOM && flags != unix.GRND_INSECURE {
		return 0, syscall.EINVAL
	}
	if c.asksForMallocKey() {
		return mallocKeySize, c.storeBytes(c.word(0), c.randomBytes(mallocKeySize))
	}
	c.consult(world.Randomness)
	return c.read(&openFile{driver: urandomDevice}, position{}, c.args[:2])
}

const mallocKeySize = 8

// asksForMallocKey tells glibc's key against double frees, which no program sees, from
// the seed of a temporary name. That is asked for alike, but lies on the stack.
func (c *call) asksForMallocKey() bool {
	stack := c.mem.RegionAt(c.m.Sample(c.m.Reg(ir.RSP)))
	return c.args[1] == memory.Concrete(mallocKeySize) && c.int(2) == unix.GRND_NONBLOCK && c.mem.RegionAt(c.word(0)) != stack &&
		(c.isCalledByLibc() || c.process.interpreter == nil && c.draws == 0 && c.process.program.hasGlibcStartup())
}
