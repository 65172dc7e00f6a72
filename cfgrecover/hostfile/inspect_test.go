package hostfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileThatShrinksWhileInspectedGivesAnError(t *testing.T) {
	const size = 1 << 16
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, bytes.Repeat([]byte{7}, size), 0o644); err != nil {
		t.Fatal(err)
	}
	file, _, err := Open(path, size)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var first, last byte
	err = Inspect(file, size, func(data []byte) error {
		first = data[0]
		err := os.Truncate(path, 0)
		last = data[size-1]
		return err
	})
	if first != 7 || err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("read %d and %d, with the error %v", first, last, err)
	}
}
