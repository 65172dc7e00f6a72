package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// worldFlags describe what the guest is given besides its arguments.
type worldFlags struct {
	env, files, mounts []string
	stdin, sysroot     string
	symFiles, symEnv   []string
}

func (w *worldFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&w.env, "env", nil, "set `NAME=VALUE` in the program's environment")
	flags.StringVar(&w.stdin, "stdin", "", "take standard input from `FILE`")
	flags.StringArrayVar(&w.files, "file", nil, "put a copy of a host file in the working directory, as `NAME=HOSTPATH` or HOSTPATH alone")
	flags.StringArrayVar(&w.mounts, "mount", nil, "show the host's `DIR`, read-only")
	flags.StringVar(&w.sysroot, "sysroot", "", "take the system's directories from `DIR`")
}

// registerSymbolic adds the flags that only a search has.
func (w *worldFlags) registerSymbolic(flags *pflag.FlagSet) {
	flags.StringArrayVar(&w.symFiles, "sym-file", nil, "put a file of N symbolic bytes in the working directory, as `NAME:N`")
	flags.StringArrayVar(&w.symEnv, "sym-env", nil, "set a variable to 0 to N symbolic bytes, as `NAME:N`")
}

// input returns all the input of a search that comes before the program's name.
func (w *worldFlags) input(charset string) (opts syminput.Options, err error) {
	opts = syminput.Options{Charset: charset, SymFiles: w.symFiles, SymEnv: w.symEnv}
	if opts.Env, err = w.environment(world.DefaultEnv()); err != nil {
		return opts, err
	}
	if opts.Files, err = w.workingFiles(); err != nil || w.stdin == "" {
		return opts, err
	}
	if opts.Stdin, err = readInputFile(w.stdin); err != nil {
		return opts, fmt.Errorf("--stdin: %w", err)
	}
	return opts, nil
}

// environment returns base with the user's variables set.
func (w *worldFlags) environment(base []string) ([]string, error) {
	for _, setting := range w.env {
		name, _, ok := strings.Cut(setting, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--env %q: write NAME=VALUE", setting)
		}
		base = slices.DeleteFunc(base, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		base = append(base, setting)
	}
	return base, nil
}

func (w *worldFlags) workingFiles() ([]world.File, error) {
	var files []world.File
	for _, setting := range w.files {
		name, host, ok := strings.Cut(setting, "=")
		if !ok {
			if host = name; !filepath.IsLocal(name) {
				name = filepath.Base(name)
			}
		}
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("--file %q: write NAME=HOSTPATH, with a NAME inside the working directory", setting)
		}
		data, err := readInputFile(shellword.ExpandHome(host))
		if err != nil {
			return nil, fmt.Errorf("--file: %w", err)
		}
		files = append(files, world.File{Path: filepath.Clean(name), Mode: syscall.S_IFREG | 0o644, Data: data})
	}
	return world.Tree(files)
}

// readInputFile takes a pipe too, and stops reading one that has no end.
func readInputFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, world.MaxFileSize+1))
	if len(data) > world.MaxFileSize {
		return nil, fmt.Errorf("%s holds more than %d MiB, the most that a case can; cut it with head -c, or show its directory with --mount",
			name, world.MaxFileSize>>20)
	}
	return data, err
}

// view returns absolute paths, since cases are replayed from anywhere.
func (w *worldFlags) view(env []string) (opts world.ViewOptions, err error) {
	opts.Env = env
	if w.sysroot != "" {
		if opts.Sysroot, err = filepath.Abs(w.sysroot); err != nil {
			return opts, err
		}
	}
	for _, dir := range w.mounts {
		if dir, err = filepath.Abs(dir); err != nil {
			return opts, err
		}
		opts.Mounts = append(opts.Mounts, dir)
	}
	return opts, nil
}
