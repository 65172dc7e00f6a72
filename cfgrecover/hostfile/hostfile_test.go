package hostfile

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

func TestOnlyRegularFilesWithinTheLimitAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("small", []byte("text"), 0o644), os.WriteFile("sparse", nil, 0o644), os.Truncate("sparse", 1<<30+1),
		syscall.Mkfifo("fifo", 0o644), os.Symlink("small", "link"), os.Symlink("nothing", "dangling"), os.Symlink("circle", "circle")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"small": "text<nil>", "link": "text<nil>", "sparse": "is larger than the limit of 1 GiB", "fifo": "is not a regular file",
		"/dev/zero": "is not a regular file", ".": "is a directory", "dangling": "is missing, or a link to nothing",
		"circle": "cannot be read: too many levels of symbolic links", "/proc/self/status": "<nil>",
	} {
		if data, err := Read(path, 1<<30); fmt.Sprint(string(data), err) != want {
			t.Errorf("%s: got %q, %v; want %s", path, data, err, want)
		}
	}
}
