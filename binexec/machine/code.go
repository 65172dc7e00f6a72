package machine

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A Unit is a lifted and compiled block. It is immutable and shared by all workers.
type Unit struct {
	IR   *ir.Block
	Site Site

	id      int
	ops     []uop.Op // nil if only the slow path can run it
	touched uop.RegSet
	target  uint64 // of a direct jump, branch or call
	image   *image // nil for code that may change
}

// ID numbers the units of a Code, and those that it shares, densely.
func (u *Unit) ID() int { return u.id }

// Size returns the number of bytes that the unit's instructions take.
func (u *Unit) Size() uint64 { return u.IR.End - u.IR.Addr() }

// Touches reports whether the unit reads or writes any of some registers.
func (u *Unit) Touches(regs ...ir.Reg) bool { return slices.ContainsFunc(regs, u.touched.Has) }

// IsChoice reports whether the unit ends in a branch, or in an indirect jump or call.
func (u *Unit) IsChoice() bool { return u.IR.Exit.Kind == ir.ExitBranch || u.IsIndirect() }

// IsIndirect reports whether the unit ends in a jump or call whose target is computed.
func (u *Unit) IsIndirect() bool {
	exit := &u.IR.Exit
	return exit.Kind <= ir.ExitCall && u.IR.Stmts[exit.Target].Kind != ir.Const
}

// A setting is the state of the processor that a unit may be specialised on.
type setting struct {
	flagOp    uint64
	floatMode ir.FloatMode
}

func (m *Machine) setting() setting { return setting{m.slots[ir.FlagOp], m.floatMode()} }

func (s setting) options() lift.Options {
	return lift.Options{FlagOp: s.flagOp, FloatMode: s.floatMode}
}

func (u *Unit) isSpecialised() bool { return u.IR.ReadsFlags || u.IR.FloatModeMask != 0 }

func (u *Unit) suits(s setting) bool {
	return (!u.IR.ReadsFlags || u.IR.FlagOp == s.flagOp) && u.IR.SuitsFloatMode(s.floatMode)
}

// An image is a file's code, mapped at one address. Its bytes never change, so
// its units, and the links between them, hold for ever.
type image struct {
	start uint64
	bytes []byte

	mutex sync.RWMutex
	units map[uint64][]*Unit // by address; more than one if specialised on a setting
}

type imageKey struct {
	file               *memory.File
	start, end, offset uint64
}

// Code is the cache of lifted code that workers share.
type Code struct {
	splits map[Site]bool
	seed   maphash.Seed
	count  *atomic.Int64 // of units, here and in base
	// base, if set, serves the files that have no split.
	base       *Code
	splitFiles map[string]bool

	mutex        sync.RWMutex
	images       map[imageKey]*image
	changing     map[changingKey][]*Unit
	changingSize int
}

// NewCode returns an empty cache. A block starts at each of the splits, so that
// a hook there is never passed over. Hooks on functions' entries need no split.
func NewCode(splits []Site) *Code {
	c := &Code{
		splits: map[Site]bool{}, splitFiles: map[string]bool{}, seed: maphash.MakeSeed(), count: new(atomic.Int64),
		images: map[imageKey]*image{}, changing: map[changingKey][]*Unit{},
	}
	for _, site := range splits {
		c.splits[site], c.splitFiles[site.Path] = true, true
	}
	return c
}

// WithSplits is like NewCode, but shares what need not be lifted again with c, which has no splits.
func (c *Code) WithSplits(splits []Site) *Code {
	derived := NewCode(splits)
	derived.base, derived.seed, derived.count = c, c.seed, c.count
	return derived
}

// unitAt returns the block at an executable address, or else the gap that is in its place.
func (c *Code) unitAt(mem *memory.MMU, r *memory.Region, addr uint64, s setting) (_ *Unit, gap string) {
	if c.base != nil && r.File != nil && !c.splitFiles[r.File.Path] {
		return c.base.unitAt(mem, r, addr, s)
	}
	mayStraddle := r.End-addr < longestInstruction && mem.Accessible(r.End, 1, memory.Execute) == 1
	if !r.HoldsFixedCode() || mayStraddle || r.Offset+addr-r.Start >= uint64(len(r.File.Data)) {
		return c.changingUnitAt(mem, r, addr, s, false)
	}
	im := c.imageOf(r)
	im.mutex.RLock()
	units := im.units[addr]
	im.mutex.RUnlock()
	if u := suiting(units, s); u != nil {
		return u, ""
	}
	u := c.lift(r, im.bytes, im.start, addr, s.options())
	u.image = im
	im.mutex.Lock()
	defer im.mutex.Unlock()
	im.units[addr] = append(im.units[addr], u)
	return u, ""
}

func (c *Code) imageOf(r *memory.Region) *image {
	key := imageKey{r.File, r.Start, r.End, r.Offset}
	c.mutex.RLock()
	im := c.images[key]
	c.mutex.RUnlock()
	if im != nil {
		return im
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if im = c.images[key]; im == nil {
		bytes := r.File.Data[r.Offset:]
		im = &image{start: r.Start, bytes: bytes[:min(uint64(len(bytes)), r.End-r.Start)], units: map[uint64][]*Unit{}}
		c.images[key] = im
	}
	return im
}

// suiting returns the first of some units that suits a setting, or nil.
func suiting(units []*Unit, s setting) *Unit {
	for _, u := range units {
		if u.suits(s) {
			return u
		}
	}
	return nil
}

// stopsIn returns the lifter's StopBefore for the splits in a region.
func (c *Code) stopsIn(r *memory.Region) func(uint64) bool {
	if len(c.splits) == 0 {
		return nil
	}
	return func(at uint64) bool { return c.splits[siteIn(r, at)] }
}

func (c *Code) lift(r *memory.Region, bytes []byte, base, addr uint64, opts lift.Options) *Unit {
	if opts.StopBefore == nil {
		opts.StopBefore = c.stopsIn(r)
	}
	block := lift.Lift(bytes, base, addr, opts)
	u := &Unit{
		IR: block, Site: siteIn(r, addr), id: int(c.count.Add(1)),
		ops: uop.Compile(block), touched: uop.Touched(block),
	}
	if exit := &block.Exit; exit.Kind <= ir.ExitCall {
		u.target = block.Stmts[exit.Target].Literal
	}
	return u
}
