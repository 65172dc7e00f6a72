package rig

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// CoreutilsVersion is the release of Debian 12, on which KLEE's figures were taken.
const CoreutilsVersion = "9.1-1"

// coreutilsScript leaves the build in ./tree. apt gets lists of its own, so the system's stay as they are.
// The manual is not built, since that needs more tools.
const coreutilsScript = `
set -e
mkdir -p lists/partial parts
echo 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main' >sources.list
own_apt() {
	apt-get -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/parts" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" "$@"
}
own_apt update
own_apt source --download-only coreutils=` + CoreutilsVersion + `
dpkg-source -x coreutils_*.dsc tree
cd tree
./configure --quiet --disable-dependency-tracking --enable-install-program=arch \
	--disable-nls --without-selinux --without-libgmp --disable-acl --disable-xattr \
	--disable-libcap --without-openssl CFLAGS="$1"
printf 'sources: $(BUILT_SOURCES)\nprograms: $(bin_PROGRAMS)\n' >goals.mk
make -s -f Makefile -f goals.mk sources
make -s -f Makefile -f goals.mk -j"$(nproc)" "$2"
`

// A CoreutilsBuild is a way to build Debian's source of coreutils.
type CoreutilsBuild struct {
	Name, CFlags string
	Goal         string // of make; "programs" is all of them
}

// Tree returns the directory of the build, which it makes once.
func (b CoreutilsBuild) Tree(ctx context.Context) (string, error) {
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	tree := filepath.Join(cache, "coreutils-"+b.Name+"-"+CoreutilsVersion)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	log.Printf("building coreutils %s in %s; this takes a few minutes, once", CoreutilsVersion, tree)
	dir, err := os.MkdirTemp("", "coreutils")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := b.runIn(ctx, dir); err != nil {
		return "", fmt.Errorf("building coreutils (it needs Debian 12, gcc, make and dpkg-dev): %w", err)
	}
	partial, err := os.MkdirTemp(cache, "partial")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := Command("cp", "-R", "--preserve=timestamps", filepath.Join(dir, "tree"), partial); err != nil {
		return "", err
	}
	return tree, os.Rename(filepath.Join(partial, "tree"), tree)
}

func (b CoreutilsBuild) runIn(ctx context.Context, dir string) error {
	const nobody = 65534
	command := exec.CommandContext(ctx, "sh", "-c", coreutilsScript, "sh", b.CFlags, b.Goal)
	command.Dir = dir
	command.Env = append(os.Environ(), "HOME="+dir, "TMPDIR="+dir, "PATH=/usr/bin:/bin")
	if os.Geteuid() != 0 {
		return RunBuild(command, nil)
	}
	// coreutils is not to be configured by root.
	if err := os.Chown(dir, nobody, nobody); err != nil {
		return err
	}
	return RunBuild(command, &syscall.Credential{Uid: nobody, Gid: nobody})
}
