package rig

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
)

// Main parses the flags and runs a benchmark, whose context ends at an interrupt. It exits on an error.
func Main(name string, run func(context.Context) error) {
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("%s: unexpected argument %q; -help lists the flags", name, flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
}
