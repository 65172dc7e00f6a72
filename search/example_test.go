package search_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/search"
)

// Find the argument that gets a program to a function.
func ExampleRun() {
	dir, path := compile("testdata/lock.c")
	defer os.RemoveAll(dir)
	program, err := posixmodel.Load(posixmodel.Config{Program: path, Args: []string{"--sym-arg", "3"}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	result, err := search.Run(ctx, program, search.Options{Targets: []string{"unlock"}, Out: filepath.Join(dir, "out")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, found := range result.Found {
		fmt.Printf("%s: %q\n", found.Target, found.Argv[1:])
	}
	// Output:
	// reached
	// unlock: ["go!"]
}

// compile builds a C file in a new directory.
func compile(source string) (dir, program string) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	program = filepath.Join(dir, "program")
	if out, err := exec.Command("gcc", "-o", program, source).CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	return dir, program
}
