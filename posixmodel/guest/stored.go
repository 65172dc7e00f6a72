package guest

import (
	"context"
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// LoadIn is Load for running stored inputs in a given view, whose Image the caller has made for entry, if there is one.
func LoadIn(ctx context.Context, program, entry string, view world.ViewOptions) (*Program, error) {
	config := Config{Program: program, Input: syminput.Options{Env: view.Env}, Mounts: view.Mounts, Sysroot: view.Sysroot, Entry: entry, Context: ctx}
	shape, err := syminput.Parse(program, nil, config.Input)
	if err != nil {
		return nil, err
	}
	p := &Program{config: config, shape: shape}
	if err := p.open(program, view); err != nil {
		return nil, err
	}
	return p, p.probe()
}

// Digests returns the SHA-256 of each module that has any of the instructions, by its path.
func (p *Program) Digests(instructions []world.Location) (digests map[string]string) {
	for _, m := range p.modules {
		if slices.ContainsFunc(instructions, func(at world.Location) bool { return at.Module == m.Path }) {
			if digests == nil {
				digests = map[string]string{}
			}
			digests[m.Path] = m.File.Digest()
		}
	}
	return digests
}
