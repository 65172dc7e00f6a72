package testcase

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

type failureJSON struct {
	Call  string `json:"call"`
	Index int    `json:"index"`
	Errno string `json:"errno"`
}

type badAccessJSON struct {
	Kind        string   `json:"kind"`
	Description string   `json:"description"`
	Stack       []string `json:"stack"`
	Allocated   []string `json:"allocated,omitempty"`
	Freed       []string `json:"freed,omitempty"`
}

// encodeCircumstances adds the injected failures, and what only the model knows of the run.
func (c *Case) encodeCircumstances(j *caseJSON) {
	j.DependsOn, j.Findings = c.Result.Consulted.Names(), c.Result.Findings
	j.ByChance, j.Limits = c.Result.Chance, c.Result.Limits
	if c.Result.Waited > world.ShortWait {
		j.Waits = c.Result.Waited.Seconds()
	}
	for _, f := range c.Input.Failures {
		j.Failures = append(j.Failures, failureJSON{f.Call, f.Index, unix.ErrnoName(f.Errno)})
	}
	for _, e := range c.Result.Errors {
		j.MemoryErrors = append(j.MemoryErrors, badAccessJSON{e.Kind, e.Description, e.Stack, e.Allocated, e.Freed})
	}
}

func (j *caseJSON) decodeCircumstances(c *Case) (err error) {
	if c.Result.Consulted, err = world.ParseSources(j.DependsOn); err != nil {
		return fmt.Errorf("depends_on: %w", err)
	}
	c.Result.Chance, c.Result.Limits = j.ByChance, j.Limits
	c.Result.Waited = time.Duration(min(max(j.Waits, 0), world.Forever.Seconds()) * float64(time.Second))
	for _, f := range j.Failures {
		errno := errnoNamed(f.Errno)
		if errno == 0 || f.Index < 0 {
			return fmt.Errorf("the failure of %+q has the unknown errno %+q, or an index below 0", f.Call, f.Errno)
		}
		c.Input.Failures = append(c.Input.Failures, world.Failure{Call: f.Call, Index: f.Index, Errno: errno})
	}
	for _, e := range j.MemoryErrors {
		c.Result.Errors = append(c.Result.Errors, world.BadAccess{
			Kind: e.Kind, Description: e.Description, Stack: e.Stack, Allocated: e.Allocated, Freed: e.Freed,
		})
	}
	if c.Result.Findings = j.Findings; c.Native != Diverged || len(c.Result.Errors) > 0 {
		c.Result.InferFindings()
	}
	return nil
}

func errnoNamed(name string) unix.Errno {
	for errno := unix.EPERM; errno <= unix.EHWPOISON && name != ""; errno++ {
		if unix.ErrnoName(errno) == name {
			return errno
		}
	}
	return 0
}
