package checkpoint

import "os"

// Discard removes the checkpoint, and those below it.
func (d *Dir) Discard() error { return os.RemoveAll(d.path) }
