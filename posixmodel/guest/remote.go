package guest

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A portrait is what another machine needs to load a program, apart from files.
type portrait struct {
	Program, Entry string
	Words          []string
	Input          syminput.Options
	Counting       Counting
	View           world.View
	System         linux.System
	Levels         machine.Levels
	Start          uint64 // instructions up to the entry point, as a check
}

// Portrait describes the program for LoadRemote, with the input that it was loaded for.
func (p *Program) Portrait() ([]byte, error) {
	c := p.config
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(portrait{
		c.Program, c.Entry, c.Words, c.Input, c.Counting, *p.view.From(nil), p.host.System(), p.levels, p.loaded.Instructions(),
	})
	return data.Bytes(), err
}

// Answer is the world.Remote of those who load the program with LoadRemote.
func (p *Program) Answer(q world.Question) world.Answer {
	answer := p.host.Answer
	if q.Topic == world.DebugFile {
		answer = p.debugFile
	}
	data, err := answer(q)
	if err != nil {
		return world.Answer{Errno: vfs.Errno(err)}
	}
	return world.Answer{Data: data}
}

func (p *Program) debugFile(q world.Question) ([]byte, error) {
	if m := p.Module(q.Path); m != nil {
		return m.Debug.SeparateFile()
	}
	return nil, syscall.ENOENT
}

// LoadRemote returns a program that runs in the model exactly as the one of the portrait does. Its guest sees
// the remote's files and none of this machine's, so it cannot be run natively. ctx serves as Config.Context.
func LoadRemote(ctx context.Context, data []byte, remote world.Remote) (*Program, error) {
	var seen portrait
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&seen); err != nil {
		return nil, fmt.Errorf("the description of the program is damaged: %w", err)
	}
	p := &Program{
		config: Config{Program: seen.Program, Words: seen.Words, Input: seen.Input, Entry: seen.Entry, Counting: seen.Counting, Context: ctx},
		view:   seen.View.From(remote), levels: seen.Levels,
	}
	p.makeCaches()
	var err error
	if p.shape, err = syminput.Parse(seen.Program, seen.Words, seen.Input); err != nil {
		return nil, err
	}
	if p.host, err = linux.NewRemoteHost(p.view, seen.System); err != nil {
		return nil, err
	}
	switch err := p.probe(); {
	case ctx.Err() != nil:
		return nil, ErrStopped
	case err != nil:
		return nil, err
	case p.loaded.Instructions() != seen.Start:
		return nil, fmt.Errorf("%s: takes %d instructions to load here, and %d where it comes from", p.Name(), p.loaded.Instructions(), seen.Start)
	}
	return p, nil
}

func remoteDebugInfo(m *Module, remote world.Remote) *debuginfo.Info {
	return debuginfo.OpenWith(m.File, func() []byte { return remote(world.Question{Topic: world.DebugFile, Path: m.Path}).Data })
}
