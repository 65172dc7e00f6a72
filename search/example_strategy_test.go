package search_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/binexec"
	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/search"
)

// shortestFirst runs the state that has executed the fewest instructions.
type shortestFirst struct{ waiting []*binexec.State }

func (s *shortestFirst) Add(state *binexec.State) { s.waiting = append(s.waiting, state) }

func (s *shortestFirst) Next() *binexec.State {
	if len(s.waiting) == 0 {
		return nil
	}
	next := slices.MinFunc(s.waiting, func(a, b *binexec.State) int { return cmp.Compare(a.Instructions(), b.Instructions()) })
	s.waiting = slices.DeleteFunc(s.waiting, func(state *binexec.State) bool { return state == next })
	return next
}

// Try every path in an order of your own, and so prove that none exits with 1.
func ExampleStrategy() {
	dir, path := compile("testdata/lock.c")
	defer os.RemoveAll(dir)
	program, err := posixmodel.Load(posixmodel.Config{Program: path, Args: []string{"--sym-arg", "3"}})
	if err != nil {
		log.Fatal(err)
	}

	result, err := search.Run(context.Background(), program, search.Options{
		Targets: []string{"exit:1"},
		Custom:  &shortestFirst{},
		Out:     filepath.Join(dir, "out"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output: unreachable
}
