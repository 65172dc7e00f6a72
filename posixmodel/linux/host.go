package linux

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Host is what all runs of one program share. It is safe for concurrent use.
type Host struct {
	view    *world.View
	base    *vfs.Base
	groups  []uint32
	names   unix.Utsname
	images  sync.Map // from a *memory.File to a function that parses it
	written sync.Map // from a hash to a *memory.File

	calls sync.Pool // of a blank *call

	remoteProc sync.Map // from a path in /proc to a world.Answer

	probes       map[string]func() Probe
	remoteProbes map[string]Probe

	program, interpreter *image // the second is nil for a static program
}

// An image is an ELF file of the host.
type image struct {
	*elffile.File
	backing *memory.File
}

// NewHost returns the host of a view, having checked that its program can be loaded.
func NewHost(view *world.View) (*Host, error) {
	h := &Host{view: view, base: vfs.NewBase(view), groups: world.Groups(), probes: newProbes()}
	var err error
	if h.names, err = systemNames(); err != nil {
		return nil, fmt.Errorf("uname: %w", err)
	}
	if h.program, err = h.loadable(view.Program); err != nil {
		return nil, err
	}
	if name := h.program.Interpreter; name != "" {
		if h.interpreter, err = h.loadable(name); err != nil {
			return nil, fmt.Errorf("the interpreter of %s: %w", view.Program, err)
		}
	}
	return h, nil
}

func (h *Host) loadable(guestPath string) (*image, error) {
	img, err := h.open(guestPath)
	if err != nil {
		return nil, err
	}
	return img, img.checkLoadable(guestPath)
}

func (img *image) checkLoadable(guestPath string) error {
	for _, s := range img.Segments {
		if s.FileSize > 0 && (s.Addr-s.Offset)%memory.PageSize != 0 || s.Addr+s.MemSize > stackBottom {
			return fmt.Errorf("%s: is damaged: its segment at %#x cannot be mapped there", guestPath, s.Addr)
		}
	}
	if start, end := img.span(); end-start > world.MaxAddresses && img.PIE {
		return fmt.Errorf("%s: needs more than the guest's %d GiB of address space", guestPath, world.MaxAddresses>>30)
	}
	return nil
}

// guestFile returns one File for all equal programs that the guest writes, so that their code is lifted once.
func (h *Host) guestFile(name string, data []byte) *memory.File {
	file, _ := h.written.LoadOrStore(sha256.Sum256(data), &memory.File{Path: name, Data: data})
	return file.(*memory.File)
}

func (h *Host) find(guestPath string) (*vfs.FS, *vfs.Node, error) {
	fs := vfs.New(h.base)
	n, err := fs.Find(vfs.Origin{Dir: fs.Root()}, guestPath, true)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", guestPath, err)
	}
	return &fs, n, nil
}

func (h *Host) open(guestPath string) (*image, error) {
	fs, n, err := h.find(guestPath)
	if err != nil {
		return nil, err
	}
	file, err := fs.HostFile(n)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", guestPath, err)
	case file == nil:
		return nil, fmt.Errorf("%s: is not a regular file", guestPath)
	}
	return h.parse(file)
}

func (h *Host) parse(file *memory.File) (*image, error) {
	parse, ok := h.images.Load(file)
	if !ok {
		parse, _ = h.images.LoadOrStore(file, sync.OnceValues(func() (*image, error) {
			parsed, err := elffile.Parse(file.Path, file.Data)
			if err != nil {
				return nil, err
			}
			return &image{parsed, file}, nil
		}))
	}
	return parse.(func() (*image, error))()
}

// ELF returns a program or library of the view.
func (h *Host) ELF(guestPath string) (*elffile.File, error) {
	img, err := h.open(guestPath)
	if err != nil {
		return nil, err
	}
	return img.File, nil
}

// Resolve returns a path of the view without its symbolic links, as mappings name it.
func (h *Host) Resolve(guestPath string) (string, error) {
	fs, n, err := h.find(guestPath)
	if err != nil {
		return "", err
	}
	return fs.Path(n)
}

// A Module is a program or library in an address space.
type Module struct {
	Path string
	Bias uint64 // what is added to the addresses that objdump prints
}

// Modules returns the ELF files whose code is mapped in regions, the program first.
func (h *Host) Modules(regions []memory.Region) []Module {
	var modules []Module
	for i := range regions {
		module, ok := h.moduleAt(&regions[i])
		switch {
		case !ok || slices.Contains(modules, module):
		case regions[i].File == h.program.backing:
			modules = slices.Insert(modules, 0, module)
		default:
			modules = append(modules, module)
		}
	}
	return modules
}

func (h *Host) moduleAt(r *memory.Region) (Module, bool) {
	if r.File == nil || r.Perm&memory.Execute == 0 {
		return Module{}, false
	}
	img, err := h.parse(r.File)
	if err != nil {
		return Module{}, false
	}
	for _, s := range img.Segments {
		if s.Flags&elf.PF_X != 0 && pageFloor(s.Offset) <= r.Offset && r.Offset < s.Offset+s.FileSize {
			return Module{Path: r.File.Path, Bias: r.Start - r.Offset - (s.Addr - s.Offset)}, true
		}
	}
	return Module{}, false
}
