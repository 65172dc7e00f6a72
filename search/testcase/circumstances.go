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

// encodeCircumstances adds the injected failures, and what only the model knows of the run.
func (c *Case) encodeCircumstances(j *caseJSON) {
	j.DependsOn, j.Findings, j.MemoryErrors = c.Result.Consulted.Names(), c.Result.Findings, c.Result.Errors
	j.ByChance, j.Limits = c.Result.Chance, c.Result.Limits
	if c.Result.Waited > world.ShortWait {
		j.Waits = c.Result.Waited.Seconds()
	}
	for _, f := range c.Input.Failures {
		j.Failures = append(j.Failures, failureJSON{f.Call, f.Index, unix.ErrnoName(f.Errno)})
	}
}

func (j *caseJSON) decodeCircumstances(c *Case) (err error) {
	if c.Result.Consulted, err = world.ParseSources(j.DependsOn); err != nil {
		return fmt.Errorf("depends_on: %w", err)
	}
	c.Result.Chance, c.Result.Limits, c.Result.Errors = j.ByChance, j.Limits, j.MemoryErrors
	c.Result.Waited = time.Duration(min(max(j.Waits, 0), world.Forever.Seconds()) * float64(time.Second))
	for _, f := range j.Failures {
		errno := errnoNamed(f.Errno)
		if errno == 0 || f.Index < 0 {
			return fmt.Errorf("the failure of %+q has the unknown errno %+q, or an index below 0", f.Call, f.Errno)
		}
		c.Input.Failures = append(c.Input.Failures, world.Failure{Call: f.Call, Index: f.Index, Errno: errno})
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
