package guest

import "github.com/binexec/binexec/posixmodel/harness"

// Entry returns the function that is given standard input in place of a call of main, or nothing.
func (p *Program) Entry() string { return p.config.Entry }

// IsDriver reports whether an address of the program, as objdump prints it, lies in the code that calls its Entry.
func (p *Program) IsDriver(addr uint64) bool { return harness.IsAdded(p.Main().File, addr) }

// Close removes the temporary file of a program that has an Entry. It cannot be run natively afterwards.
func (p *Program) Close() { p.driven.Remove() }
