package rig

import (
	"fmt"
	"os"
	"path/filepath"
)

// coreutilsPackage names one build, which has its symbols.
const coreutilsPackage = "coreutils=9.4=hd590300_0"

// Cache returns the directory in which the benchmarks keep things between runs.
func Cache() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "binexec-bench")
	return dir, os.MkdirAll(dir, 0o755)
}

// Coreutils returns the directory of the programs of conda-forge's coreutils, which it installs once.
func Coreutils() (string, error) {
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "coreutils-9.4")
	programs := filepath.Join(prefix, "bin")
	if _, err := os.Stat(filepath.Join(programs, "ls")); err != nil {
		if err := Command("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", coreutilsPackage); err != nil {
			return "", fmt.Errorf("installing %s: %w", coreutilsPackage, err)
		}
	}
	return programs, nil
}
