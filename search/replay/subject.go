package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sanitizer"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A subject is a program in one view, ready to be run.
type subject struct {
	key     string
	options *Options
	view    *world.View
	driven  harness.Copy
	box     *sandbox.Sandbox

	model    *guest.Program
	noModel  string             // why there is none
	runtime  *sanitizer.Runtime // checks the run in the model's place
	mayPrint bool               // a sanitizer's reports
	digests  map[string]string  // of the modules, by the guest's path
}

// A noViewError says that a case's program, or something that it needs, is not to be had.
type noViewError struct{ error }

// viewOptions keeps only the variables that the loader reads, so that cases with other ones share a subject.
func viewOptions(c *testcase.Case, extra []world.Mount) world.ViewOptions {
	view := c.ViewOptions()
	view.Extra, view.Env = extra, slices.DeleteFunc(slices.Clone(view.Env), func(setting string) bool {
		return !strings.HasPrefix(setting, "LD_") && !strings.HasPrefix(setting, "GLIBC_")
	})
	return view
}

func open(ctx context.Context, c *testcase.Case, view world.ViewOptions, options *Options) (_ *subject, err error) {
	s := &subject{options: options, digests: map[string]string{}}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.driven, err = harness.Make(c.Program, c.Entry); err != nil {
		return nil, &noViewError{err}
	}
	view.Image = s.driven.Path
	if s.view, err = world.NewView(c.Program, view); err != nil {
		return nil, &noViewError{err}
	}
	if err := s.view.CheckInert(c.Mounts, options.Trusted); err != nil {
		return nil, err
	}
	newSandbox := sandbox.New
	if options.Unsafe {
		newSandbox = sandbox.NewUnsafe
	}
	if s.box, err = newSandbox(s.view); err != nil {
		return nil, err
	}
	files := s.files()
	s.runtime = sanitizer.Find(files)
	s.mayPrint = s.runtime != nil || sanitizer.MayReportUndefined(files)
	s.loadModel(ctx, c, view)
	return s, nil
}

func (s *subject) files() (files []*elffile.File) {
	for _, path := range append([]string{s.view.Program}, s.view.Libraries...) {
		host, _ := s.view.HostPath(path)
		if file, err := elffile.Open(host); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func (s *subject) loadModel(ctx context.Context, c *testcase.Case, view world.ViewOptions) {
	switch {
	case s.runtime != nil:
		s.noModel = "only " + s.runtime.Name + " checks this build"
	case s.options.NoModel:
		s.noModel = "the model is off"
	default:
		ctx, cancel := context.WithTimeout(ctx, max(s.options.Timeout, sandbox.DefaultTimeout))
		defer cancel()
		view.Mounts = slices.Concat(view.Mounts, s.options.Writable)
		if model, err := guest.LoadIn(ctx, c.Program, c.Entry, view); err != nil {
			s.noModel = fmt.Sprintf("the model cannot load the program (%v)", err)
		} else {
			s.model = model
		}
	}
}

func (s *subject) close() {
	if s.box != nil {
		s.box.Close()
	}
	s.driven.Remove()
}

// run takes out of c the watched instructions of files that have been built anew, where their addresses mean nothing.
func (s *subject) run(ctx context.Context, c *testcase.Case) (r *run, err error) {
	isStale := func(at world.Location) bool { return s.isRebuilt(c, at.Module) }
	c.Watch, c.Result.Reached = slices.DeleteFunc(slices.Clone(c.Watch), isStale), slices.DeleteFunc(slices.Clone(c.Result.Reached), isStale)

	r = &run{subject: s, unchecked: s.noModel}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var group sync.WaitGroup
	if c.Result.Chance != "" {
		r.unchecked = "only some runs do as recorded, depending on " + c.Result.Chance
	} else if s.model != nil {
		group.Go(func() { r.examine(ctx, c) })
	}
	if r.native, err = s.runNatively(ctx, c); err != nil {
		cancel()
	}
	if group.Wait(); err != nil {
		return nil, err
	}
	r.gatherFindings(c)
	return r, nil
}

func (s *subject) runNatively(ctx context.Context, c *testcase.Case) (world.Result, error) {
	in, opts := c.Input, sandbox.Options{Watch: c.Watch, Writable: s.options.Writable, Timeout: s.options.Timeout}
	// Where a hang is to be judged, a mended program must have the time to end.
	if waits := c.Result.Outcome.Kind == world.TimedOut || c.Result.Waited >= opts.Timeout; waits && (!s.options.FailOnHang || !c.Result.Hangs()) {
		opts.Timeout = min(opts.Timeout, sandbox.TimeoutFor(c.Result))
	}
	if s.runtime == nil {
		return s.box.RunLike(ctx, in, opts, &c.Result)
	}
	in.Env, opts.AllAddresses = s.runtime.Environment(in.Env), true
	result, err := s.box.Run(ctx, in, opts)
	return result, errors.Join(err, sanitizer.Failure(result.Stderr))
}

// isRebuilt reports whether a program or library is to be taken to differ from the case's.
func (s *subject) isRebuilt(c *testcase.Case, module string) bool {
	if s.options.Program != "" {
		return true
	}
	recorded := c.Digests[module]
	if recorded == "" {
		return s.options.SeeksFindings() // a breakpoint in the middle of an instruction would make one
	}
	if s.digests[module] == "" {
		host, _ := s.view.HostPath(module)
		if file, err := elffile.Open(host); err == nil {
			s.digests[module] = file.Digest()
		}
	}
	return recorded != s.digests[module]
}
