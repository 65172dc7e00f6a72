package linux

import (
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// The kinds of request, which are the second byte of their numbers.
const terminalRequests, fileRequests, xfsRequests, volumeRequests, btrfsRequests = 'T', 'f', 'X', 0x15, 0x94

func kindOfRequest(request uint32) byte { return byte(request >> 8) }

func (c *call) refuseRequest(errno syscall.Errno, request uint32) error {
	return c.refuse(errno, fmt.Sprintf("request %#x", request))
}

// controlNode answers the requests that Linux has for every file, whatever its driver.
func (c *call) controlNode(f *openFile, request uint32) (isHandled bool, _ error) {
	const blockMap, blockSizeOfSystem, setAsynchronous, roomTaken, extentMap, getVersion = 1, 2, 0x5452, 0x5460, 0xc020660b, 0x80087601
	isOnTmpfs := f.node.HostPath() == "" && !f.node.InProc() && (f.node.IsRegular() || f.node.IsDir())
	switch kind := kindOfRequest(request); {
	case request == unix.FS_IOC_GETFLAGS || request == unix.FS_IOC_SETFLAGS:
		return true, c.exchangeFlags(f, request == unix.FS_IOC_SETFLAGS)
	case request == blockSizeOfSystem && f.node.HostPath() == "":
		return true, store(c, c.word(2), int32(blockSize(f.node)))
	case request == roomTaken && isOnTmpfs:
		return true, store(c, c.word(2), c.fs.Stat(f.node).Sectors*512)
	case request == unix.FICLONE || request == unix.FICLONERANGE, request == extentMap && isOnTmpfs:
		return true, syscall.EOPNOTSUPP
	case request == getVersion && isOnTmpfs:
		return true, syscall.ENOTTY
	case request == blockMap, request == blockSizeOfSystem, request == setAsynchronous, request == roomTaken,
		kind == fileRequests, kind == xfsRequests, kind == volumeRequests, kind == btrfsRequests:
		return true, c.refuseRequest(syscall.ENOTTY, request)
	}
	return false, nil
}

// exchangeFlags is what lsattr and chattr ask for.
func (c *call) exchangeFlags(f *openFile, sets bool) error {
	if !f.node.IsRegular() && !f.node.IsDir() || f.node.InProc() || f.node.HostPath() == "" && c.host.lacks(fileFlags) != nil {
		return syscall.ENOTTY
	}
	if sets {
		flags, err := load[uint32](c, c.word(2))
		if err != nil {
			return err
		}
		return c.fs.SetFlags(f.node, flags)
	}
	flags, err := c.fs.Flags(f.node)
	switch {
	case errors.Is(err, vfs.ErrElsewhere):
		return c.refuse(syscall.ENOTTY, err.Error())
	case err != nil:
		return err
	}
	return store(c, c.word(2), flags)
}

// answersNoRequests reports whether Linux's driver of a file has no requests of its own.
func answersNoRequests(f *openFile) bool {
	switch f.node.Type() {
	case unix.S_IFIFO:
		return true
	case unix.S_IFREG, unix.S_IFDIR:
		return f.node.HostPath() == ""
	}
	return f.driver == nullDevice || f.driver == zeroDevice || f.driver == fullDevice
}
