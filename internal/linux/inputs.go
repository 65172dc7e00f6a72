package linux

import (
	"syscall"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/vfs"
	"github.com/binexec/binexec/internal/world"
)

// inputState is what a path has taken from outside the guest.
type inputState struct {
	consulted     world.Sources
	streams       [3]*vfs.Node // what the standard streams were connected to
	taken         int64        // bytes of standard input, unless that is a file
	terminals     *[3]terminalState
	terminalCount uint32
	failures      failureState
}

// consult notes that the guest has learnt something that another run would not.
func (k *Kernel) consult(source world.Sources) { k.inputs.consulted |= source }

func (k *Kernel) startDir() (*vfs.Node, error) {
	if k.Console != nil && k.Console.WorkDir != "" {
		return k.fs.Reach(k.Console.realWorkDir())
	}
	return k.fs.Reach(world.WorkDir)
}

func (k *Kernel) createFiles(b *expr.Builder) (err error) {
	if k.process.workDir, err = k.startDir(); err != nil {
		return err
	}
	for _, f := range k.shape.Files(b) {
		if err := k.fs.Populate(k.process.workDir, f.Path, f.Mode, f.Data); err != nil {
			return err
		}
	}
	return nil
}

// Result returns what a path that has ended does on the input that a witness stands for.
// It lists no files of a Console's working directory.
func (k *Kernel) Result(end machine.End, ev *expr.Evaluator, w expr.Witness) world.Result {
	result := world.Result{Stdout: k.printed(1).Eval(ev, w), Stderr: k.printed(2).Eval(ev, w), Files: k.files(ev, w), Consulted: k.inputs.consulted}
	switch end.Kind {
	case machine.Exited:
		status := end.Status.Bits
		if end.Status.Sym != nil {
			status = ev.Eval(end.Status.Sym, w)
		}
		result.Outcome = world.Outcome{Kind: world.Exited, Status: int(uint8(status))}
	case machine.Killed:
		result.Outcome = world.Outcome{Kind: world.Signalled, Signal: world.SignalName(end.Signal)}
	default:
		result.Outcome = world.Outcome{Kind: world.TimedOut}
	}
	return result
}

func (k *Kernel) files(ev *expr.Evaluator, w expr.Witness) []world.File {
	dir, err := k.fs.Reach(world.WorkDir)
	if err != nil {
		return nil
	}
	var files []world.File
	k.fs.Walk(dir, "", func(name string, n *vfs.Node) {
		attributes := k.fs.Stat(n)
		f := world.File{Path: name, Mode: attributes.Mode}
		switch n.Type() {
		case syscall.S_IFLNK:
			f.Data = []byte(n.Link())
		case syscall.S_IFREG:
			data, _ := k.fs.ReadAt(n, 0, attributes.Size) // a file in memory cannot fail
			f.Data = data.Eval(ev, w)
		}
		files = append(files, f)
	})
	world.SortFiles(files)
	return files
}
