package world

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// FlatLibraryDir is where the guest finds the libraries of a sysroot that is a flat directory.
const FlatLibraryDir = "/lib"

// IsSystemRoot tells a sysroot that is the root of a system from a flat directory of libraries.
func IsSystemRoot(dir string) bool {
	return slices.ContainsFunc([]string{"usr", "lib", "lib64", "bin", "sbin", "etc"}, func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && !info.Mode().IsRegular()
	})
}

// showFlat shows the host's system with a directory's libraries in place of /lib and /lib64,
// where loaders look first. Each is there under its own name and its soname.
func (b *viewBuilder) showFlat(dir, interpreter string) error {
	libraries, err := flatLibraries(dir)
	if err != nil {
		return err
	}
	b.flat = dir
	if err := b.showEntries("", func(name string) bool { return isSystemDir(name) && name != "lib" && name != "lib64" }); err != nil {
		return err
	}
	b.add(Mount{Guest: "/lib64", Link: "lib"},
		Mount{Guest: "/lib/x86_64-linux-gnu", Link: "."}, Mount{Guest: "/lib/x86_64-linux-musl", Link: "."})
	for name, host := range libraries {
		b.add(Mount{Guest: path.Join(FlatLibraryDir, name), Host: host})
	}
	loader, ok := libraries[path.Base(interpreter)]
	if !ok {
		return nil
	}
	if info, err := os.Stat(loader); err == nil && info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s: has no execute permission; give it that with chmod +x", loader)
	}
	if _, shown := b.HostPath(interpreter); !shown && path.IsAbs(interpreter) {
		b.add(Mount{Guest: path.Clean(interpreter), Host: loader})
	}
	return nil
}

// flatLibraries returns the host paths of a directory's ELF files, by the names that they answer to.
func flatLibraries(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("--sysroot: %w", err)
	}
	libraries := make(map[string]string)
	for _, e := range entries {
		host, err := realPath(filepath.Join(dir, e.Name()))
		if err != nil {
			continue
		}
		file, err := elffile.OpenHeaders(host)
		if err != nil {
			continue
		}
		libraries[e.Name()] = host
		if name := file.Soname; libraries[name] == "" && strings.Trim(name, ".") != "" && !strings.Contains(name, "/") {
			libraries[name] = host
		}
	}
	if len(libraries) == 0 {
		return nil, fmt.Errorf("--sysroot %s: holds no libraries, and none of usr, lib, bin, sbin and etc; "+
			"name the root of a system or a directory of libraries", dir)
	}
	return libraries, nil
}

// hostLibrary returns the host's own file for a path in FlatLibraryDir that the flat directory lacks.
func (b *viewBuilder) hostLibrary(guest string) string {
	if guest == FlatLibraryDir {
		return b.flat
	}
	for _, dir := range []string{"/lib/x86_64-linux-gnu", "/lib64", "/lib"} {
		if host, err := realPath(dir + guest[len(FlatLibraryDir):]); err == nil {
			return host
		}
	}
	return ""
}
