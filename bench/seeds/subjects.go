package main

import (
	"context"

	"github.com/binexec/binexec/bench/internal/rig"
)

func parsers() []rig.Parser {
	const drivers = "bench/seeds/subjects"
	return []rig.Parser{
		rig.Readelf(),
		rig.Library(drivers, "libyaml", "libyaml-dev", "yaml"),
		rig.Library(drivers, "libpng", "libpng-dev", "png"),
		rig.Library(drivers, "libtasn1", "libtasn1-6-dev", "tasn1"),
	}
}

// A subject is a parser with its builds. binexec sees only the program.
type subject struct {
	name, program string
	target        rig.Target
}

func prepareSubjects(ctx context.Context, names string) (subjects []subject, err error) {
	chosen, err := rig.Pick("-programs", names, parsers(), func(p rig.Parser) string { return p.Name })
	if err != nil {
		return nil, err
	}
	for _, p := range chosen {
		target, err := p.Build(ctx, "seeds")
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject{p.Name, p.Program, target})
	}
	return subjects, nil
}
