package vfs

import (
	"io"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/world"
)

// Files returns what lies below a directory on the input that a witness stands for, whatever its permissions.
// Like the sandbox, it fails if that is more than a run may leave behind.
func (fs *FS) Files(dir *Node, ev *expr.Evaluator, w expr.Witness) (files []world.File, ok bool) {
	c := collector{FS: fs, evaluator: ev, witness: w, room: world.MaxLeftBehind}
	if !c.list(dir, "", 0) {
		return nil, false
	}
	for i, n := range c.nodes {
		switch n.Type() {
		case syscall.S_IFLNK:
			c.files[i].Data = fs.LinkText(n).Eval(ev, w)
		case syscall.S_IFREG:
			c.files[i].Data = c.data(n)
		}
	}
	return c.files, true
}

// A collector lists a tree, without the data of its files.
type collector struct {
	*FS
	evaluator *expr.Evaluator
	witness   expr.Witness
	room      int64
	files     []world.File
	nodes     []*Node // of files
}

func (c *collector) list(dir *Node, prefix string, depth int) bool {
	entries, _ := c.Entries(dir) // only a directory of the host can fail, and then looks empty
	for _, e := range entries {
		n := c.current(e.Node)
		if open := n.choice; open != nil {
			n = n.inForm(open.forms[min(int(c.evaluator.Eval(open.index, c.witness)), len(open.forms)-1)])
		}
		f := world.File{Path: prefix + c.evalName(e.Name, c.evaluator, c.witness), Mode: n.attributes.Mode}
		if n.attributes.Permissions != nil {
			f.Mode = n.Type() | uint32(c.evaluator.Eval(n.attributes.Permissions, c.witness))
		}
		c.room -= int64(len(f.Path)) + n.attributes.Size
		if c.room < 0 || depth > world.MaxDepth || n.IsDir() && !c.list(n, f.Path+"/", depth+1) {
			return false
		}
		c.files, c.nodes = append(c.files, f), append(c.nodes, n)
	}
	return true
}

func (c *collector) data(n *Node) []byte {
	size := n.attributes.Size
	if size <= max(world.MaxKept, c.largestInput) {
		data, _ := c.ReadAt(n, 0, size) // a file in memory cannot fail
		return data.Eval(c.evaluator, c.witness)
	}
	digest, _ := world.Digest(io.NewSectionReader(witnessed{c, n}, 0, size))
	return digest
}

// witnessed is a regular file under a collector's witness.
type witnessed struct {
	*collector
	node *Node
}

func (f witnessed) ReadAt(into []byte, offset int64) (int, error) {
	data, err := f.FS.ReadAt(f.node, offset, int64(len(into)))
	return copy(into, data.Eval(f.evaluator, f.witness)), err
}
