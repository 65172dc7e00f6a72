package guest

import (
	"context"
	"errors"
	"testing"
)

func TestLoadingEndsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Load(Config{Program: "true", Context: ctx}); !errors.Is(err, ErrStopped) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheGraphsThatWereNotReadyAreAbandoned(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	p, err := Load(Config{Program: "true", Context: ctx})
	if err != nil {
		t.Fatal(err)
	}
	p.Main().Graph()
	stop()
	if graph := p.Main().Graph(); graph.Abandoned || graph.Main == nil || p.Stopped() != nil {
		t.Error("the program's graph was lost")
	}
	if graph := p.Modules()[1].Graph(); !graph.Abandoned || len(graph.Blocks) > 0 || !errors.Is(p.Stopped(), ErrStopped) {
		t.Errorf("%s has %d blocks", p.Modules()[1].Name, len(graph.Blocks))
	}
}
