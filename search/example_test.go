package search_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec"
	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/search"
)

func ExampleRun() {
	program, err := posixmodel.Load(posixmodel.Config{Program: "/usr/bin/echo", Args: []string{"--sym-arg", "10"}})
	if err != nil {
		log.Fatal(err)
	}
	scratch, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	result, err := search.Run(ctx, program, search.Options{
		Targets: []string{"stdout:Free Software Foundation"},
		Out:     filepath.Join(scratch, "out"),
	})
	if err == nil {
		fmt.Println(result.Verdict, result.Found[0].Argv[1:])
	}
	// Output: reached [--version]
}

// shortestFirst runs the state that has executed the fewest instructions.
type shortestFirst struct{ waiting []*binexec.State }

func (s *shortestFirst) Add(state *binexec.State) { s.waiting = append(s.waiting, state) }

func (s *shortestFirst) Next() *binexec.State {
	if len(s.waiting) == 0 {
		return nil
	}
	next := slices.MinFunc(s.waiting, func(a, b *binexec.State) int { return int(a.Instructions() - b.Instructions()) })
	s.waiting = slices.DeleteFunc(s.waiting, func(state *binexec.State) bool { return state == next })
	return next
}

func ExampleStrategy() {
	program, err := posixmodel.Load(posixmodel.Config{Program: "/usr/bin/true", Args: []string{"--sym-arg", "3"}})
	if err != nil {
		log.Fatal(err)
	}
	scratch, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(scratch)

	result, err := search.Run(context.Background(), program, search.Options{
		Targets: []string{"exit:1"},
		Custom:  &shortestFirst{},
		Out:     filepath.Join(scratch, "out"),
	})
	if err == nil {
		fmt.Println(result.Verdict)
	}
	// Output: unreachable
}
