package vfs

// AnyName stands for all the names of a directory, or for one that is symbolic.
const AnyName = "/"

// A Watcher is told what an operation looks at or changes, of all that can change.
type Watcher interface {
	// Use concerns a name in a directory or, if name is empty, the file itself.
	Use(n *Node, name string, changes bool)
}

// ID tells a file from all others of its file system.
func (n *Node) ID() uint64 { return n.id }

func (fs *FS) tell(n *Node, name string, changes bool) {
	if fs.Watcher == nil || n.readOnly {
		return
	}
	if name != "" && len(fs.spellings) > 0 {
		name = AnyName
	}
	fs.Watcher.Use(n, name, changes)
}
