// Package hostfile reads files that may come from anyone. It opens only regular files, since a FIFO
// would block and a device may never end, and it checks a file's size before it reads any of it.
// Its errors go on from the file's name.
package hostfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
)

// The reasons that callers tell apart. A file that is missing matches fs.ErrNotExist.
var (
	ErrDirectory = errors.New("is a directory")
	ErrIrregular = errors.New("is not a regular file")
	ErrTooLarge  = errors.New("is larger than the limit")
)

type missingError struct{}

func (missingError) Error() string { return "is missing, or a link to nothing" }
func (missingError) Unwrap() error { return fs.ErrNotExist }

// Size returns the size of a regular file of at most limit bytes.
func Size(path string, limit int64) (int64, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return 0, Unreadable(err)
	case info.IsDir():
		return 0, ErrDirectory
	case !info.Mode().IsRegular():
		return 0, ErrIrregular
	case info.Size() > limit:
		return 0, fmt.Errorf("%w of %s", ErrTooLarge, spell(limit))
	default:
		return info.Size(), nil
	}
}

// Has reports whether a directory has an entry with any of some names, if only a link to nothing.
func Has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// Open opens a file that Size accepts. Read no more than size bytes: some files of /proc claim none, and then block.
func Open(path string, limit int64) (file *os.File, size int64, err error) {
	if size, err = Size(path, limit); err != nil {
		return nil, 0, err
	}
	if file, err = os.Open(path); err != nil {
		return nil, 0, Unreadable(err)
	}
	return file, size, nil
}

// Read returns the contents of a file that Size accepts.
func Read(path string, limit int64) ([]byte, error) {
	file, size, err := Open(path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadStart(file, size)
}

// ReadStart returns the first size bytes of a file, or all if it has fewer.
func ReadStart(file io.ReaderAt, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := file.ReadAt(data, 0)
	if err != nil && err != io.EOF {
		return nil, Unreadable(err)
	}
	return data[:n], nil
}

// Inspect shows look a file's contents, which it must not keep, and reads only the pages that are looked at.
func Inspect(file *os.File, size int64, look func([]byte) error) (err error) {
	data, err := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_PRIVATE)
	if err != nil { // not every file system maps files
		if data, err = ReadStart(file, size); err != nil {
			return err
		}
		return look(data)
	}
	defer func(panicked bool) {
		debug.SetPanicOnFault(panicked)
		_ = syscall.Munmap(data) // it is a whole mapping
		cause := recover()
		if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
			err = errors.New("was cut short while it was read")
		} else if cause != nil {
			panic(cause)
		}
	}(debug.SetPanicOnFault(true))
	return look(data)
}

// Unreadable words an error of the file system's as this package does.
func Unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingError{}
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}

func spell(size int64) string {
	switch {
	case size%(1<<30) == 0:
		return fmt.Sprint(size>>30, " GiB")
	case size%(1<<20) == 0:
		return fmt.Sprint(size>>20, " MiB")
	}
	return fmt.Sprint(size, " bytes")
}
