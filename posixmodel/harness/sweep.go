package harness

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const dirPrefix = "binexec-entry-"

// lock marks a directory as in use until the file is closed, or the process dies. It returns nil if it cannot.
func lock(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		file.Close()
		return nil
	}
	return file
}

// sweep removes the copies that this user's killed runs have left.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp) // what stays only takes room
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), dirPrefix) || !entry.IsDir() {
			continue
		}
		dir := filepath.Join(temp, entry.Name())
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		// A directory is locked before it gets its copy, so an empty one may be about to be.
		if copies, _ := os.ReadDir(dir); len(copies) != 1 {
			continue
		}
		if held := lock(dir); held != nil {
			os.RemoveAll(dir)
			held.Close()
		}
	}
}
