package hostfile

import (
	"io/fs"
	"os"
)

// Replace makes a file appear whole, by way of a partial one on the same file system. It leaves no partial file behind.
func Replace(path, partial string, data []byte, mode fs.FileMode) error {
	err := os.WriteFile(partial, data, mode)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
	}
	return err
}
