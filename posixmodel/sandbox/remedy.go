package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/shellword"
)

// remedy says how to let the sandbox work on the host whose root directory is given.
func remedy(host fs.FS, cause error) string {
	const lastResort = " (in a throw-away container, --native unsafe runs without a sandbox)"
	setting := func(name string) string {
		value, _ := fs.ReadFile(host, "proc/sys/"+name)
		return strings.TrimSpace(string(value))
	}
	exists := func(name string) bool {
		_, err := fs.Stat(host, name)
		return err == nil
	}
	var advice []string
	if errors.Is(cause, syscall.ENOSYS) {
		advice = append(advice, "it needs Linux 5.14 or later")
	}
	if setting("kernel/apparmor_restrict_unprivileged_userns") == "1" {
		advice = append(advice, "AppArmor restricts user namespaces here, as on Ubuntu 24.04: "+
			"install binexec's Debian package, or allow them for all programs with 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0', "+
			"or for this copy alone with: "+profileCommand())
	}
	if setting("kernel/unprivileged_userns_clone") == "0" {
		advice = append(advice, "user namespaces are off: run 'sudo sysctl kernel.unprivileged_userns_clone=1'")
	}
	if setting("user/max_user_namespaces") == "0" || errors.Is(cause, syscall.ENOSPC) {
		advice = append(advice, "no user namespace is to be had: run 'sudo sysctl user.max_user_namespaces=15000'")
	}
	if exists(".dockerenv") || exists("run/.containerenv") {
		advice = append(advice, "Docker forbids user namespaces by default: start the container with "+
			"'--security-opt seccomp=unconfined --security-opt apparmor=unconfined'")
	}
	if len(advice) == 0 {
		return "it needs Linux 5.14 or later, /proc, and the right to create user namespaces" + lastResort
	}
	return strings.Join(advice, "; ") + lastResort
}

// profileCommand returns a shell's command that gives the running program an AppArmor profile like the package's.
func profileCommand() string {
	const file = "/etc/apparmor.d/binexec-local"
	program, _ := os.Executable() // AppArmor was found through /proc, so that is there
	pattern := regexp.MustCompile(`[][{}*?^"\\]`).ReplaceAllString(program, "?")
	profile := fmt.Sprintf(`abi <abi/4.0>, profile binexec-local "%s" flags=(unconfined) { userns, }`, pattern)
	return fmt.Sprintf("echo %s | sudo tee %s && sudo apparmor_parser -r %[2]s", shellword.Quote(profile), file)
}
