package packaging

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkLinks follows every link of the installed manual to its file.
func checkLinks(t *testing.T, dir string) {
	pages, _ := filepath.Glob(filepath.Join(dir, "docs", "*.md"))
	followed := 0
	for _, page := range append(pages, filepath.Join(dir, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(string(text), -1) {
			followed++
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s has a dead link to %s", filepath.Base(page), link[1])
			}
		}
	}
	if followed == 0 {
		t.Error("the manual has no links")
	}
}

// checkProfile runs the scripts of a package that is unpacked in root, with no AppArmor, an old one and a new one.
func checkProfile(t *testing.T, root string) {
	profiles := filepath.Join(root, "etc/apparmor.d")
	expect := func(isThere bool, script, action string) {
		t.Helper()
		run(t, root, "env", "DPKG_ROOT="+root, "DEBIAN/"+script, action)
		if text, _ := os.ReadFile(filepath.Join(profiles, "binexec")); strings.Contains(string(text), "userns,") != isThere {
			t.Errorf("after %s %s, the profile is %q", script, action, text)
		}
	}
	expect(false, "postinst", "configure")
	run(t, root, "install", "-D", os.DevNull, filepath.Join(profiles, "abi/3.0"))
	expect(false, "postinst", "configure")
	run(t, root, "install", "-D", os.DevNull, filepath.Join(profiles, "abi/4.0"))
	expect(true, "postinst", "triggered")
	expect(true, "postrm", "upgrade")
	expect(false, "postrm", "remove")
	expect(false, "postrm", "purge")
}
