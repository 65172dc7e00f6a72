package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/search/testcase"
)

// A sample is what a running process has used so far.
type sample struct {
	elapsed, cpu time.Duration
	mebibytes    float64 // its peak
}

// watch samples a search with one job until it ends, and interrupts it once isEnough says so.
func (b build) watch(ctx context.Context, args []string, isEnough func(now sample, out string) bool) (summary testcase.Summary, samples []sample, err error) {
	const period = 10 * time.Millisecond
	out := filepath.Join(b.dir, "out")
	defer os.RemoveAll(out)
	var printed, messages bytes.Buffer
	command := exec.CommandContext(ctx, b.binexec, slices.Concat(args[:1], []string{"--json", "-j1", "-o", out}, args[1:])...)
	command.Stdout, command.Stderr, command.WaitDelay = &printed, &messages, time.Second
	began := time.Now()
	if err := b.core.Start(command); err != nil {
		return summary, nil, err
	}
	for isInterrupted := false; ; time.Sleep(period) {
		now, err := sampleOf(command.Process.Pid)
		if err != nil {
			break
		}
		now.elapsed = time.Since(began)
		if samples = append(samples, now); !isInterrupted && isEnough(now, out) {
			isInterrupted = command.Process.Signal(os.Interrupt) == nil
		}
	}
	if err := command.Wait(); json.Unmarshal(printed.Bytes(), &summary) != nil {
		return summary, nil, errors.Join(fmt.Errorf("binexec %q gave no summary: %s", args, bytes.TrimSpace(messages.Bytes())), err)
	}
	return summary, samples, ctx.Err()
}

// sampleOf fails once the process has ended.
func sampleOf(pid int) (s sample, err error) {
	const tick, fieldsBeforeTimes = 10 * time.Millisecond, 11
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err := errors.Join(statErr, statusErr); err != nil {
		return s, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system, kibibytes int64
	_, err = fmt.Sscan(strings.Join(fields[fieldsBeforeTimes:][:2], " ")+" "+peak, &user, &system, &kibibytes)
	return sample{cpu: time.Duration(user+system) * tick, mebibytes: float64(kibibytes) / 1024}, err
}
