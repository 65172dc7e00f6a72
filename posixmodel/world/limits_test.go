package world

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestATreeMustFitTheWorkingDirectory(t *testing.T) {
	file := func(path string, data []byte) File { return File{Path: path, Mode: syscall.S_IFREG, Data: data} }
	var deep, large []File
	for i := range 9 {
		deep = append(deep, file(fmt.Sprint(i, strings.Repeat("/d", 2000)), nil))
	}
	data := make([]byte, 1<<20)
	for i := range ScratchSize>>20 + 1 {
		large = append(large, file(fmt.Sprint(i), data))
	}
	for _, c := range []struct {
		files []File
		want  string
	}{
		{[]File{file(strings.Repeat("n", MaxName+1), nil)}, "too long"}, {[]File{file(strings.Repeat("d/", MaxPath/2)+"nn", nil)}, "too long"},
		{deep, "more files and directories"}, {large, "160 MiB"},
	} {
		if _, err := Tree(c.files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %.100v, want %q", err, c.want)
		}
	}
	if tree, err := Tree(deep[:8]); err != nil || len(tree) != 8*2001 {
		t.Errorf("got %d entries, %v", len(tree), err)
	}
}

func TestTheLoadersConfigurationCannotBranchForEver(t *testing.T) {
	root := t.TempDir()
	etc := filepath.Join(root, "etc")
	for _, err := range []error{
		os.Mkdir(etc, 0o755), os.Symlink(".", etc+"/a"), os.Symlink(".", etc+"/b"),
		os.WriteFile(etc+"/ld.so.conf", []byte("/here\ninclude a/*.conf b/*.conf\n"), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	s := librarySearch{viewBuilder: &viewBuilder{View: &View{Mounts: []Mount{{Guest: "/etc", Host: etc}}}}}
	if dirs := s.readConfig("/etc/ld.so.conf", map[string]bool{}); len(dirs) == 0 || len(dirs) > maxConfigs {
		t.Errorf("got %d directories", len(dirs))
	}
}
