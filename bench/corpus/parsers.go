package main

import (
	"context"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

const (
	maxFiles = 16
	maxSize  = 64 << 10 // as much as the drivers read
)

// A parser has a corpus of the files that match some patterns, in a source package or else on this machine.
type parser struct {
	rig.Parser
	source   string
	patterns []string

	target rig.Target
	corpus [][]byte
}

// parsers were fixed before anything was measured. Do not add, drop or move one for its result.
func parsers() []*parser {
	const libraries = "/usr/lib/x86_64-linux-gnu/"
	const drivers = "bench/peers/parsers"
	return []*parser{
		{Parser: rig.Readelf(), patterns: []string{libraries + "*crt1.o", libraries + "libdl.so.2", libraries + "gconv/UTF-*.so", "/usr/bin/getconf", "/usr/bin/true"}},
		{Parser: rig.Library(drivers, "expat", "libexpat1-dev", "expat"), source: "libxml2", patterns: []string{"doc/examples/*.xml", "python/tests/*.xml", "test/*/*.xml"}},
		{Parser: rig.Library(drivers, "giflib", "libgif-dev", "gif"), source: "giflib", patterns: []string{"pic/*.gif"}},
		{Parser: rig.Library(drivers, "libpng", "libpng-dev", "png"), source: "libpng1.6", patterns: []string{"contrib/pngsuite/*.png"}},
		{Parser: rig.Library(drivers, "libyaml", "libyaml-dev", "yaml"), source: "libyaml", patterns: []string{"examples/*.yaml"}},
		{Parser: rig.Library(drivers, "libtasn1", "libtasn1-6-dev", "tasn1"), patterns: []string{"/usr/share/ca-certificates/mozilla/*.crt"}},
	}
}

func (p *parser) String() string { return p.Name }

func (p *parser) prepare(ctx context.Context) (err error) {
	if p.target, err = p.Build(ctx, "corpus"); err != nil {
		return err
	}
	root := "/"
	if p.source != "" {
		if root, err = rig.DebianSource(ctx, p.source); err != nil {
			return err
		}
	}
	p.corpus, err = sample(root, p.patterns)
	return err
}

// sample takes files at even steps through those that match and fit. Of a file in PEM it takes the content.
func sample(root string, patterns []string) (chosen [][]byte, err error) {
	var fitting [][]byte
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			return nil, fmt.Errorf("no file matches %s", filepath.Join(root, pattern))
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			if block, _ := pem.Decode(data); block != nil {
				data = block.Bytes
			}
			if len(data) > 0 && len(data) <= maxSize {
				fitting = append(fitting, data)
			}
		}
	}
	count := min(len(fitting), maxFiles)
	for i := range count {
		chosen = append(chosen, fitting[i*len(fitting)/count])
	}
	return chosen, nil
}

func (p *parser) writeCorpus(dir string) error {
	err := os.Mkdir(dir, 0o755)
	for i, data := range p.corpus {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d", i)), data, 0o644)
		}
	}
	return err
}
