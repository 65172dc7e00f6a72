package rig

import (
	"fmt"
	"os"
	"path/filepath"
)

// Release is the commit that this build is compared with.
const Release = "3afef9a"

// BuildRelease returns the binexec of the Release, which it builds once.
func BuildRelease() (string, error) {
	cache, err := Cache("peers", "commits")
	if err != nil {
		return "", err
	}
	built := filepath.Join(cache, "binexec-"+Release)
	if _, err := os.Stat(built); err == nil {
		return built, nil
	}
	return built, InRelease(func(tree string) error {
		fresh := filepath.Join(tree, "built")
		if err := Command("go", "build", "-C", tree, "-trimpath", "-buildvcs=false", "-o", fresh, "./cmd/binexec"); err != nil {
			return err
		}
		return os.Rename(fresh, built)
	})
}

// InRelease unpacks the Release's tree for as long as act takes.
func InRelease(act func(tree string) error) error {
	cache, err := Cache("peers", "commits")
	if err != nil {
		return err
	}
	tree, err := os.MkdirTemp(cache, "source")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tree)
	archive := filepath.Join(tree, "source.tar")
	if err := Command("git", "archive", "-o", archive, Release); err != nil {
		return fmt.Errorf("this needs a clone whose history has commit %s (git fetch --unshallow completes one): %w", Release, err)
	}
	if err := Command("tar", "-xf", archive, "-C", tree); err != nil {
		return err
	}
	return act(tree)
}
