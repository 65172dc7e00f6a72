package coredump

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

const (
	libraryID = "0123456789abcdef"
	programID = "00112233aabbccdd"
	otherID   = "fedcba9876543210"
)

func library(t *testing.T, id string) []byte {
	return read(t, testbuild.C(t, "int fault(int *p) { return *p; }", "-shared", "-fPIC", "-Wl,-soname,libfault.so.1,--build-id=0x"+id))
}

// crashInLibrary returns the core of dir/app, which was given dir/libs/libfault.so.1 by LD_LIBRARY_PATH.
func crashInLibrary(t *testing.T) (dir, core string) {
	dir = t.TempDir()
	lib := write(t, dir+"/libs/libfault.so.1", library(t, libraryID))
	write(t, dir+"/app", read(t, testbuild.C(t, "int fault(int *); int main(void) { return fault(0); }", lib, "-Wl,--build-id=0x"+programID)))
	return dir, crash{argv: []string{dir + "/app"}, env: []string{"LD_LIBRARY_PATH=" + dir + "/libs"}}.byKernel(t)
}

// wantFaultIn checks that the stack starts in a host file, and goes on in the program.
func wantFaultIn(t *testing.T, host, core, program, sysroot string) *Process {
	t.Helper()
	p, view := locate(t, core, program, sysroot)
	frames, complete := p.Frames(view)
	if got, _ := view.HostPath(frames[0].Module); got != host || !complete || frames[1].Module != view.Program {
		t.Errorf("got %+v, which starts in %q, not %q", frames, got, host)
	}
	return p
}

func TestFilesAreFoundAndChecked(t *testing.T) {
	dir, core := crashInLibrary(t)
	lib, app := dir+"/libs/libfault.so.1", dir+"/app"
	p := wantFaultIn(t, lib, core, "", "")
	if p.Program != app || len(p.LibraryDirs) == 0 || p.LibraryDirs[0] != dir+"/libs" {
		t.Errorf("got %q with %q", p.Program, p.LibraryDirs)
	}

	flat, root := t.TempDir(), t.TempDir()
	for _, m := range p.modules {
		write(t, root+m.path, m.file.Data)
		write(t, flat+"/"+filepath.Base(m.path), m.file.Data)
		if strings.Contains(m.path, "ld-linux") {
			check(t, os.Mkdir(root+"/lib64", 0o755))
			check(t, os.Symlink(m.path, root+"/lib64/ld-linux-x86-64.so.2"))
		}
	}
	check(t, os.Rename(flat+"/libfault.so.1", flat+"/renamed"))
	write(t, lib, library(t, otherID))
	check(t, os.Remove(app))

	_, err := open(t, core).Locate("", "")
	wantError(t, err, app+`" (build id `+programID+"): not found", lib+`" (build id `+libraryID, "has build id "+otherID)
	_, err = open(t, core).Locate("true", flat)
	wantError(t, err, programID, `true" has build id`)

	if p := wantFaultIn(t, flat+"/renamed", core, "", flat); p.Program != flat+"/app" || p.LibraryDirs != nil {
		t.Errorf("got %q with %q", p.Program, p.LibraryDirs)
	}
	wantFaultIn(t, root+lib, core, "", root)
	wantFaultIn(t, root+lib, core, flat+"/app", root)
}

func TestALibraryOpenedLaterIsMounted(t *testing.T) {
	lib := write(t, t.TempDir()+"/plugin", library(t, libraryID))
	program := testbuild.C(t, `#include <dlfcn.h>
		int main(int argc, char **argv) { return ((int (*)(int *))dlsym(dlopen(argv[1], RTLD_NOW), "fault"))(0); }`, "-ldl")
	p := wantFaultIn(t, lib, crash{argv: []string{program, lib}}.byKernel(t), "", "")
	if !slices.Equal(p.Mounts, []string{filepath.Dir(lib)}) {
		t.Errorf("got %q", p.Mounts)
	}
}

func TestADeletedProgramWithoutABuildID(t *testing.T) {
	program := testbuild.C(t, "int unlink(char *); int main(int argc, char **argv) { unlink(argv[0]); return *(int *)0; }", "-Wl,--build-id=none")
	saved := write(t, t.TempDir()+"/saved", read(t, program))
	d := open(t, crash{argv: []string{program}}.byKernel(t))
	_, err := d.Locate("", "")
	wantError(t, err, program+`" (no build id), deleted or replaced`)
	_, err = d.Locate("true", "")
	wantError(t, err, "is another build")
	_, err = d.Locate(saved, "")
	check(t, err)
}

func TestAProgramThatWasInputIsNotNeeded(t *testing.T) {
	input := write(t, t.TempDir()+"/libinput.so", library(t, libraryID))
	core := crash{argv: []string{crashes(t), "map", input}}.byKernel(t)
	check(t, os.Remove(input))
	locate(t, core, "", "")
}

func TestAProgramStartedThroughItsLoader(t *testing.T) {
	program := crashes(t)
	p, view := locate(t, crash{argv: []string{"/lib64/ld-linux-x86-64.so.2", program, "null"}}.byKernel(t), "", "")
	if frames, _ := p.Frames(view); p.Program != program || frames[0].Module != view.Program {
		t.Errorf("got %q with %+v", p.Program, frames)
	}
	if argv := p.Held().Argv; !slices.Equal(argv, []string{program, "null"}) {
		t.Errorf("got %q", argv)
	}
}

func TestACoreThatListsNoFilesNeedsTheProgramNamed(t *testing.T) {
	program := crashes(t)
	whole, view := locate(t, crash{argv: []string{program, "null"}}.byKernel(t), "", "")
	want, _ := whole.Frames(view)
	whole.dump.mappings = nil
	_, err := whole.dump.Locate("", "")
	wantError(t, err, "name the program")
	p, err := whole.dump.Locate(program, "")
	check(t, err)
	if got, _ := p.Frames(view); len(got) < 2 || !slices.Equal(got[:2], want[:2]) {
		t.Errorf("got %+v, want the start of %+v", got, want)
	}
}
