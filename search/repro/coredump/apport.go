package coredump

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
)

// openReport returns the value of an apport report's CoreDump field, still compressed.
func openReport(report *bufio.Reader) (io.Reader, error) {
	for atStart, size := true, 0; size <= maxReportText; {
		line, isPart, err := report.ReadLine()
		if err == io.EOF {
			return nil, errors.New("it holds no core dump (no CoreDump field)")
		} else if err != nil {
			return nil, err
		}
		if atStart && string(bytes.TrimSpace(line)) == "CoreDump: base64" && line[0] != ' ' {
			return &fieldReader{report: report, atStart: true}, nil
		}
		atStart, size = !isPart, size+len(line)+1
	}
	return nil, fmt.Errorf("it has more than the limit of %d MiB before its core dump; take that out with apport-unpack", maxReportText>>20)
}

// A fieldReader decodes a binary field: indented lines, each of them base64 with its own padding.
type fieldReader struct {
	report           *bufio.Reader
	atStart          bool
	encoded, decoded []byte
}

func (r *fieldReader) Read(p []byte) (int, error) {
	for len(r.decoded) == 0 {
		if next, _ := r.report.Peek(1); r.atStart && string(next) != " " {
			return 0, io.EOF
		}
		line, isPart, err := r.report.ReadLine()
		if err != nil {
			return 0, err
		}
		r.atStart = !isPart
		r.encoded = append(r.encoded, bytes.TrimSpace(line)...)
		whole := len(r.encoded) &^ 3
		if r.decoded, err = base64.StdEncoding.AppendDecode(nil, r.encoded[:whole]); err != nil {
			return 0, err
		}
		r.encoded = append(r.encoded[:0], r.encoded[whole:]...)
	}
	n := copy(p, r.decoded)
	r.decoded = r.decoded[n:]
	return n, nil
}
