package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// coreutilsPackage names one build, which has its symbols.
const coreutilsPackage = "coreutils=9.4=hd590300_0"

// Cache makes and returns a directory below that in which the benchmarks keep things between runs.
func Cache(below ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "binexec-bench", filepath.Join(below...))
	return dir, os.MkdirAll(dir, 0o755)
}

// Coreutils returns the directory of the programs of conda-forge's coreutils, which it installs once.
func Coreutils() (string, error) {
	prefix, err := Conda(coreutilsPackage)
	return filepath.Join(prefix, "bin"), err
}

// Conda returns the prefix of conda-forge's package NAME=VERSION=BUILD, which it installs once.
func Conda(spec string) (string, error) {
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	parts := strings.Split(spec, "=")
	prefix := filepath.Join(cache, strings.Join(parts[:min(2, len(parts))], "-"))
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta", strings.Join(parts, "-")+".json")); err != nil {
		if err := Command("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", spec); err != nil {
			return "", fmt.Errorf("installing %s: %w", spec, err)
		}
	}
	return prefix, nil
}

// Debian returns a root that holds Debian's packages, each NAME or NAME=VERSION. That is / if
// they are all installed. Otherwise it unpacks them into the cache, and leaves the system alone.
func Debian(specs ...string) (string, error) {
	if !slices.ContainsFunc(specs, isMissing) {
		return "/", nil
	}
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	root := filepath.Join(cache, "debian-"+strings.NewReplacer("=", "-", ":", "-").Replace(specs[0]))
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	if err := unpack(specs, root); err != nil {
		return "", fmt.Errorf("fetching %s (is this Debian 12, and has apt-get update run?): %w", specs[0], err)
	}
	return root, nil
}

func isMissing(spec string) bool {
	name, version, _ := strings.Cut(spec, "=")
	state, err := Output("dpkg-query", "-W", "-f", "${db:Status-Status} ${Version}", name+":amd64")
	return err != nil || !strings.HasPrefix(state, "installed ") || version != "" && state != "installed "+version
}

// unpack makes root whole or not at all.
func unpack(specs []string, root string) error {
	dir, err := os.MkdirTemp(filepath.Dir(root), "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	download := exec.Command("apt-get", append([]string{"download"}, specs...)...)
	download.Dir = dir
	if out, err := download.CombinedOutput(); err != nil {
		return fmt.Errorf("apt-get: %w\n%s", err, out)
	}
	archives, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	tree := filepath.Join(dir, "root")
	for _, archive := range archives {
		if err := Command("dpkg-deb", "-x", filepath.Join(dir, archive.Name()), tree); err != nil {
			return err
		}
	}
	return os.Rename(tree, root)
}
