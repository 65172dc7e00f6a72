package cfgrecover_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/binexec/binexec/cfgrecover"
	"github.com/binexec/binexec/lift"
)

// Walk the graph of a function from its entry, and lift each block.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "greet")
	if out, err := exec.Command("gcc", "-o", path, "testdata/greet.s").CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}

	graph, err := cfgrecover.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	entry := graph.Main.Entry
	seen := map[*cfgrecover.Block]bool{entry: true}
	for queue := []*cfgrecover.Block{entry}; len(queue) > 0; queue = queue[1:] {
		block := queue[0]
		code, base := graph.Code(block.Addr)
		lifted := lift.Lift(code, base, block.Addr, lift.Options{})
		fmt.Printf("main+%d: %v", block.Addr-entry.Addr, lifted.Exit.Kind)
		if block.Callee != nil {
			fmt.Print(" ", block.Callee.Name)
		}
		for _, next := range block.Succs {
			fmt.Printf(" -> main+%d", next.Addr-entry.Addr)
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
		fmt.Println()
	}
	// Output:
	// main+0: branch -> main+19 -> main+6
	// main+19: call fail
	// main+6: call puts@plt -> main+15
	// main+15: return
}
