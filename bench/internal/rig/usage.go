package rig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// UsedBelow returns the processor time of those descendants of a process that stay on a core.
// They still run, so no wait can tell it.
func UsedBelow(parent int, core Core) (used time.Duration) {
	for _, child := range childrenOf(parent) {
		var allowed unix.CPUSet
		if unix.SchedGetaffinity(child, &allowed) == nil && allowed.Count() == 1 && allowed.IsSet(int(core)) {
			used += usedBy(child)
		}
		used += UsedBelow(child, core)
	}
	return used
}

// usedBy includes the children that the process has waited for.
func usedBy(pid int) time.Duration {
	const tick, fieldsBeforeChildren = 10 * time.Millisecond, 13
	const schedulerClock = 2 // as in clock_getcpuclockid
	var own unix.Timespec
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil || unix.ClockGettime(int32(^pid<<3|schedulerClock), &own) != nil {
		return 0
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[fieldsBeforeChildren:]
	user, _ := strconv.Atoi(fields[0])
	system, _ := strconv.Atoi(fields[1])
	return time.Duration(own.Nano()) + time.Duration(user+system)*tick
}

func childrenOf(pid int) (children []int) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		for word := range strings.FieldsSeq(string(text)) {
			if n, err := strconv.Atoi(word); err == nil {
				children = append(children, n)
			}
		}
	}
	return children
}
