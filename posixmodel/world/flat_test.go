package world

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestAFlatSysrootComesBeforeTheHost(t *testing.T) {
	flat, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, os.Rename(testbuild.C(t, "int own(void) { return 0; }", "-shared", "-Wl,-soname,libown.so.1"), flat+"/libown.so.1.2"))
	loader, err := os.ReadFile("/lib64/ld-linux-x86-64.so.2")
	check(t, err)
	check(t, os.WriteFile(flat+"/ld.so", loader, 0o755))

	view, err := NewView(testbuild.C(t, "int own(void); int main(void) { return own(); }", flat+"/libown.so.1.2"), ViewOptions{Sysroot: flat})
	check(t, err)
	var hosts []string
	for _, guest := range view.Libraries {
		host, _ := view.HostPath(guest)
		hosts = append(hosts, host)
	}
	if len(hosts) != 3 || hosts[0] != flat+"/ld.so" || hosts[1] != flat+"/libown.so.1.2" || filepath.Base(hosts[2]) != "libc.so.6" {
		t.Errorf("got %q", hosts)
	}
}
