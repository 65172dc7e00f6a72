// Command panics fails in the way that its argument names.
package main

import "os"

var (
	turns   int
	nothing *int
)

func main() {
	switch way := os.Args[1]; way {
	case "index":
		os.Exit([]int{1, 2, 3, 4}[len(way)])
	case "recovered":
		defer func() { _ = recover() }()
		os.Exit(*nothing)
	case "nil":
		os.Exit(*nothing)
	case "goroutine":
		go func() { panic("on purpose") }()
		select {}
	case "deadlock":
		select {}
	case "spin":
		for {
			turns++
		}
	}
}
