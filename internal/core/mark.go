package core

import "fmt"

// Mark tells the dumps of two processes apart, however each is packed. It may hold secrets.
func (d *Dump) Mark() string { return fmt.Sprint(d.regs, d.auxv, d.command) }
