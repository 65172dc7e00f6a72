// Package packaging holds the scripts behind make dist and make install.
package packaging

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func run(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	command := exec.Command(testbuild.Need(t, tool), args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, out)
	}
	return string(out)
}

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	if len(paths) != 1 {
		t.Fatalf("%s matches %q", filepath.Join(pattern...), paths)
	}
	return paths[0]
}

func TestDist(t *testing.T) {
	// go test repeats a test only if something that the test itself has opened has changed.
	for _, dir := range []string{".", "debian", "..", "../docs", "../cmd/binexec"} {
		if _, err := os.ReadDir(dir); err != nil {
			t.Fatal(err)
		}
	}
	// With -trimpath, much would be compiled a second time.
	dist := t.TempDir()
	run(t, "..", "make", "dist", "DIST="+dist, "DIST_BUILD=go build", "COMMIT=0123456789ab")
	run(t, dist, "sha256sum", "--check", "SHA256SUMS")

	t.Run("tarball", func(t *testing.T) {
		root := t.TempDir()
		run(t, root, "tar", "--strip-components=1", "-xf", only(t, dist, "binexec-*-linux-amd64.tar.gz"))
		checkInstalled(t, root, ".1", "site-functions")
		t.Run("bash", func(t *testing.T) { checkBashCompletes(t, root) })
	})
	t.Run("package", func(t *testing.T) {
		testbuild.Need(t, "dpkg-deb")
		root, archive := t.TempDir(), only(t, dist, "binexec_*_amd64.deb")
		run(t, root, "dpkg-deb", "--raw-extract", archive, ".")
		run(t, root, "md5sum", "--check", "DEBIAN/md5sums")
		checkInstalled(t, filepath.Join(root, "usr"), ".1.gz", "vendor-completions")
		checkProfile(t, root)
		name := run(t, root, "dpkg-deb", "--show", "--showformat=${Package} version ${Version} ", archive)
		if got := run(t, root, filepath.Join(root, "usr/bin/binexec"), "--version"); got != name+"(commit 0123456789ab)\n" {
			t.Errorf("the package is %q, and the program %q", name, got)
		}
	})
}

func checkInstalled(t *testing.T, root, manSuffix, zshDir string) {
	binexec := filepath.Join(root, "bin/binexec")
	file, err := elf.Open(binexec)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program is not static")
	}
	for _, page := range strings.Fields("binexec binexec-reach binexec-report binexec-worker") {
		only(t, root, "share/man/man1", page+manSuffix)
	}
	only(t, root, "share/zsh", zshDir, "_binexec")
	only(t, root, "share/fish/vendor_completions.d/binexec.fish")
	only(t, root, "share/doc/binexec/docs/install.md")
	checkLinks(t, filepath.Join(root, "share/doc/binexec"))
	checkNotices(t, binexec, only(t, root, "share/doc/binexec/third-party-notices.txt"))

	lock := testbuild.C(t, `int main(int argc, char **argv) { return argv[1][0] == 'o' && argv[1][1] == 'k' ? 42 : 0; }`)
	said := run(t, t.TempDir(), binexec, "reach", "-j1", "--to", "exit:42", "--", lock, "--sym-arg", "2")
	if !regexp.MustCompile(`(?s)Reached exit:42.* ok\b`).MatchString(said) {
		t.Errorf("reach says\n%s", said)
	}
}

// checkNotices holds the notices against the modules that the linker recorded.
func checkNotices(t *testing.T, binexec, path string) {
	notices, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	info, err := buildinfo.ReadFile(binexec)
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("no modules are recorded: %v", err)
	}
	for _, module := range info.Deps {
		if !strings.Contains(string(notices), "\n"+module.Path+" "+module.Version+", ") {
			t.Errorf("%s has no notice", module.Path)
		}
	}
}

func checkBashCompletes(t *testing.T, root string) {
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		t.Skip("bash-completion is not installed")
	}
	got := run(t, root, "bash", "-c", `. `+library+`; . share/bash-completion/completions/binexec
		for COMP_LINE; do
			COMP_WORDS=($COMP_LINE) COMP_POINT=${#COMP_LINE}; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_binexec 2>/dev/null; echo "${COMPREPLY[@]}"
		done`, "bash", "bin/binexec reach --strategy intra", "bin/binexec cover --out sh", "bin/binexec reach -- ls --sym-f")
	if want := "intra-sdse\nshare\n--sym-files\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
