package testbuild

import (
	"os"
	"path/filepath"
	"testing"
)

// fetchedSysroot is where .ci/run puts conda-forge's sysroot_linux-64, below the repository's root.
const fetchedSysroot = "bin/sysroot/x86_64-conda-linux-gnu/sysroot"

// NewGlibc returns a system with glibc 2.38 or later, and the flags with which gcc builds
// for it. It skips the test if there is none.
func NewGlibc(t testing.TB) (sysroot string, flags []string) {
	t.Helper()
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		sysroot = filepath.Join(dir, fetchedSysroot)
		if _, err := os.Stat(sysroot); err == nil {
			libraries := filepath.Join(sysroot, "usr/lib64")
			return sysroot, []string{"--sysroot=" + sysroot, "-B" + libraries, "-L" + libraries}
		}
	}
	t.Skipf("a current glibc is not installed; .ci/run puts one in %s", fetchedSysroot)
	return "", nil
}
