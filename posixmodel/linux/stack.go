package linux

import (
	"slices"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// The keys of the auxiliary vector.
const (
	atNull            = 0
	atHeaders         = 3
	atHeaderSize      = 4
	atHeaderCount     = 5
	atPageSize        = 6
	atBase            = 7
	atFlags           = 8
	atEntry           = 9
	atUID             = 11
	atEffectiveUID    = 12
	atGID             = 13
	atEffectiveGID    = 14
	atPlatform        = 15
	atCapabilities    = 16
	atClockTicks      = 17
	atSecure          = 23
	atRandom          = 25
	atCapabilities2   = 26
	atRseqFeatureSize = 27
	atRseqAlign       = 28
	atFileName        = 31
	atVDSO            = 33
	atMinSignalStack  = 51
)

const (
	clockTicks = 100
	// startupRandom seeds the stack guard and the pointer guard.
	startupRandom = "\x9d\x4e\xc1\x87\xf2\x3b\xa6\xd8\x15\xe9\x72\xbc\x08\x93\x6f\xca"
)

// buildStack lays out the initial stack as Linux does, and returns its pointer and AT_RANDOM. It
// leaves room for the longest argv of the shape, so that pointer is the same for all.
func (l *launch) buildStack(mem *memory.MMU, bias, interpreterBias, vdso uint64) (sp, random uint64, ok bool) {
	sp, ok = stackTop-8, true
	put := func(addr uint64, data memory.Bytes) { ok = mem.Write(addr, data) && ok }
	push := func(text string) uint64 {
		sp -= uint64(len(text))
		put(sp, memory.Bytes{Data: []byte(text)})
		return sp
	}
	// pushStrings returns a vector of pointers. The terminators are there already.
	pushStrings := func(texts []memory.Bytes, room int) (pointers []uint64) {
		sp -= uint64(room)
		at := sp
		for _, text := range texts {
			put(at, text)
			pointers, at = append(pointers, at), at+uint64(text.Len())+1
		}
		return append(pointers, 0)
	}

	fileName := push(l.fileName + "\x00")
	envPointers := pushStrings(l.env, roomFor(l.env))
	argPointers := pushStrings(l.argv, l.argumentRoom)
	sp &^= 15
	platform := push("x86_64\x00")
	random = push(startupRandom)

	const baselineFeatures, programHeaderSize, minSignalStack = 0x078881fd, 56, 1440
	program := l.program
	words := slices.Concat([]uint64{uint64(len(l.argv))}, argPointers, envPointers, []uint64{
		atVDSO, vdso,
		atMinSignalStack, minSignalStack,
		atCapabilities, baselineFeatures,
		atPageSize, memory.PageSize,
		atClockTicks, clockTicks,
		atHeaders, bias + program.HeaderAddr,
		atHeaderSize, programHeaderSize,
		atHeaderCount, uint64(program.HeaderCount),
		atBase, interpreterBias,
		atFlags, 0,
		atEntry, bias + program.Entry,
		atUID, world.UID, atEffectiveUID, world.UID,
		atGID, world.GID, atEffectiveGID, world.GID,
		atSecure, 0,
		atRandom, random,
		atCapabilities2, 0,
		atFileName, fileName,
		atPlatform, platform,
		atRseqFeatureSize, 28,
		atRseqAlign, rseqSize,
		atNull, 0,
	})
	sp = (sp - 8*uint64(len(words)+l.mostArguments-len(l.argv))) &^ 15
	vectors := make([]byte, 0, 8*len(words))
	for _, word := range words {
		vectors = le.AppendUint64(vectors, word)
	}
	put(sp, memory.Bytes{Data: vectors})
	return sp, random, ok
}

// auxiliaryVector returns what /proc/self/auxv holds.
func (c *call) auxiliaryVector() memory.Bytes {
	const entrySize = 16
	start := c.process.auxiliaryAddr
	size := uint64(entrySize)
	for key, ok := c.mem.Load(start, 8); ok && key.Bits != atNull; size += entrySize {
		key, ok = c.mem.Load(start+size, 8)
	}
	vector, _ := c.mem.Read(start, size)
	return vector
}

// copyAuxiliaryVector is PR_GET_AUXV.
func (c *call) copyAuxiliaryVector() (uint64, error) {
	size, err := asProbed(auxiliaryCopy)(c)
	if err != nil {
		return 0, err
	}
	addr, count := c.word(1), c.length(c.args[2], size)
	vector := memory.Join(c.auxiliaryVector(), memory.Bytes{Data: make([]byte, size)})
	return size, c.storeData(addr, vector.Slice(0, int(count)))
}

// roomFor returns the size of strings with their terminators.
func roomFor(texts []memory.Bytes) (size int) {
	for _, text := range texts {
		size += text.Len() + 1
	}
	return size
}
