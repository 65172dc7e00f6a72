package main

import (
	"context"
	"regexp"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
)

// A format is a program that reads one, and a judge of its files.
type format struct {
	name, options string
	// content matches what the program prints for a file that has some: with the options of listing, if there are any.
	content, listing string
	isHeldOut        bool
}

func formats() []format {
	const anything = `(?s).`
	return []format{
		{name: "gzip", options: "-dc", content: anything},
		{name: "bzip2", options: "-dc", content: anything},
		{name: "xz", options: "-dc", content: anything, isHeldOut: true},
		{name: "zstd", options: "-dc --no-pass-through", content: anything},
		{name: "unzip", options: "-t", content: `(?s)testing: .* OK\n`},
		{name: "tar", options: "-tf", content: anything, isHeldOut: true},
		{name: "djpeg", content: `(?s)^P[56]\n[1-9]\d* [1-9]\d*\n255\n.`},
		{name: "giftext", content: `Image Size - .*Width = [1-9]\d*, Height = [1-9]`},
		{name: "tiffinfo", options: "-D", content: `Image Width: [1-9]\d* Image Length: [1-9]`, isHeldOut: true},
		{name: "pngcheck", content: `OK: input \([1-9]\d*x[1-9]\d*, \d+-bit`},
		{name: "tcpdump", options: "-nr", content: anything},
		{name: "xmllint", options: "--noout", listing: "--xpath count(/*/*)", content: `^[1-9]`, isHeldOut: true},
	}
}

func (f format) program() string { return "/usr/bin/" + f.name }

func (f format) command(options, file string) []string {
	return append(append([]string{f.program()}, strings.Fields(options)...), file)
}

// judge runs the program on a file.
func (f format) judge(ctx context.Context, box *sandbox.Sandbox, data []byte) (isAccepted, hasContent bool, err error) {
	const file = "input" // as seeds names it
	run := func(options string) (world.Result, error) {
		return box.Run(ctx, world.Input{
			Argv: f.command(options, file), Env: world.DefaultEnv(), Streams: world.DefaultStreams(),
			Files: []world.File{{Path: file, Mode: syscall.S_IFREG | 0o644, Data: data}},
		}, sandbox.Options{})
	}
	result, err := run(f.options)
	if err != nil || result.Outcome.Kind != world.Exited || result.Outcome.Status != 0 {
		return false, false, err
	}
	if f.listing != "" {
		result, err = run(f.listing)
	}
	return true, regexp.MustCompile(f.content).Match(result.Stdout), err
}
