package syminput

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// plainMode holds the octal digits of a symbolic file's first permissions. Each digit is an
// input byte, so a test of the owner's rights is a condition on one byte.
const plainMode = "0644"

type file struct {
	path string
	mode uint32
	text text
	// form is the input byte that picks one of forms. The digits of the mode follow it.
	form  uint32
	forms []world.Form
}

// A File is an entry below the working directory, like world.File.
type File struct {
	Path string
	Mode uint32
	Data memory.Bytes

	// If the type and mode are symbolic, the file takes the one of Forms whose index is Form.
	Forms       []world.Form
	Form        *expr.Expr // eight bits
	Permissions *expr.Expr // twelve bits, unless the file is a link
}

func (p *parser) symFiles(operands []string) error {
	count, errCount := number("NUM", operands[0], MaxFiles)
	size, errSize := byteCount("N", operands[1], MaxSize)
	if err := cmp.Or(errCount, errSize); err != nil {
		return err
	}
	added := make([]file, count)
	for i := range added {
		f := &added[i]
		f.path, f.mode = string(rune('A'+i)), syscall.S_IFREG|0o644
		if slices.ContainsFunc(p.files, func(old file) bool { return old.path == f.path }) {
			return fmt.Errorf("the file %s is given already; use --sym-files once, and other names for --file", f.path)
		}
		var err error
		if f.text, err = p.unknownText(size, dataByte); err != nil {
			return err
		}
	}
	for i := range added {
		target := "."
		if i+1 < count {
			target = added[i+1].path
		}
		if err := p.vary(&added[i], target); err != nil {
			return err
		}
	}
	p.files = append(p.files, added...)
	return nil
}

// vary makes a file's type and mode symbolic. As a link that does not dangle, it leads to target.
func (p *parser) vary(f *file, target string) (err error) {
	f.forms = []world.Form{
		{Type: syscall.S_IFREG}, {Type: syscall.S_IFDIR}, {Type: syscall.S_IFLNK, Link: target},
		{Type: syscall.S_IFLNK, Link: f.path + ".missing"}, {Type: syscall.S_IFIFO},
	}
	f.form, err = p.allocate(1, role{kind: choice, high: byte(len(f.forms) - 1)})
	for i := 0; i < len(plainMode) && err == nil; i++ {
		_, err = p.allocate(1, role{kind: choice, high: 7, first: plainMode[i] - '0'})
	}
	return err
}

func (p *parser) symFile(operand string) error {
	name, size, ok := strings.Cut(operand, ":")
	if at := strings.LastIndexByte(operand, ':'); ok && isSize(operand[at+1:]) {
		name, size = operand[:at], operand[at+1:]
	}
	if !ok || name == "" {
		return errors.New("write NAME:N, for a file of N bytes in the working directory")
	}
	t, err := p.sizeOrTemplate(size, MaxSize, dataByte, dataByte)
	p.files = append(p.files, file{path: path.Clean(name), mode: syscall.S_IFREG | 0o644, text: t})
	return err
}

// completeTree checks the files' names, adds the directories that they imply, and sorts them.
func (p *parser) completeTree() error {
	given := make(map[string]file, len(p.files))
	plain := make([]world.File, len(p.files))
	for i, f := range p.files {
		given[f.path], plain[i] = f, world.File{Path: f.path, Mode: f.mode}
	}
	tree, err := world.Tree(plain)
	p.files = nil
	for _, entry := range tree {
		f := given[entry.Path]
		f.path, f.mode = entry.Path, entry.Mode
		p.files = append(p.files, f)
	}
	return err
}

// Files returns the working directory in order of creation. The caller must not change the data.
func (s *Shape) Files(b *expr.Builder) []File {
	files := make([]File, len(s.files))
	for i, f := range s.files {
		files[i] = File{Path: f.path, Mode: f.mode, Data: f.text.bytes(b), Forms: f.forms}
		if f.forms == nil {
			continue
		}
		digit := func(i int) *expr.Expr { return b.Extract(b.Input(f.form+1+uint32(i)), 0, 3) }
		files[i].Form = b.Input(f.form)
		files[i].Permissions = b.Concat(b.Concat(digit(0), digit(1)), b.Concat(digit(2), digit(3)))
	}
	return files
}

func (f file) eval(w expr.Witness) world.File {
	if f.forms == nil {
		return world.File{Path: f.path, Mode: f.mode, Data: f.text.eval(w)}
	}
	var permissions uint32
	for i := range uint32(len(plainMode)) {
		permissions = permissions<<3 | uint32(w.Byte(f.form+1+i)&7)
	}
	switch form := chosen(f.forms, w.Byte(f.form)); form.Type {
	case syscall.S_IFREG:
		return world.File{Path: f.path, Mode: form.Type | permissions, Data: f.text.eval(w)}
	case syscall.S_IFLNK:
		return world.File{Path: f.path, Mode: form.Type | 0o777, Data: []byte(form.Link)}
	default:
		return world.File{Path: f.path, Mode: form.Type | permissions}
	}
}
