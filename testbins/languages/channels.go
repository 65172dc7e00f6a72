//go:build ignore

// Input passes through a goroutine, a map and a collection of garbage.
//
// build: go build
// check: reach --to exit:7 -- @ --sym-stdin 6 => verdict=reached stdin=gopher
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

func main() {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		os.Exit(1)
	}
	shifted := make(chan byte)
	go func() {
		defer close(shifted)
		for i, b := range data {
			shifted <- b + byte(i)
		}
	}()
	var text strings.Builder
	for b := range shifted {
		text.WriteByte(b)
	}
	runtime.GC()
	if rest, ok := strings.CutPrefix(text.String(), "gpr"); ok && map[string]bool{"kiw": true}[rest] {
		fmt.Println("found")
		os.Exit(7)
	}
}
