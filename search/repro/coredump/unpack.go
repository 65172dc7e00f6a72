package coredump

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

const (
	maxWrappers   = 4 // a compressed report holds a compressed core
	maxUnpacked   = 32 << 30
	maxWindow     = 256 << 20
	maxReportText = 256 << 20 // before the core in an apport report
)

// A wrapper is a format that a core may be stored in.
type wrapper struct {
	name string
	open func(*bufio.Reader) (io.Reader, error)
}

func wrapperOf(start []byte) (wrapper, bool) {
	has := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case has("\x28\xb5\x2f\xfd"), len(start) > 3 && start[0]&0xf0 == 0x50 && string(start[1:4]) == "\x2a\x4d\x18": // or a skippable frame
		return wrapper{"zstd data", func(r *bufio.Reader) (io.Reader, error) {
			// With no concurrency there are no goroutines to stop.
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		}}, true
	case has("\x04\x22\x4d\x18"), has("\x02\x21\x4c\x18"):
		return wrapper{"lz4 data", func(r *bufio.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }}, true
	case has("\xfd7zXZ\x00"):
		return wrapper{"xz data", func(r *bufio.Reader) (io.Reader, error) { return xz.NewReader(r) }}, true
	case has("\x1f\x8b"):
		return wrapper{"gzip data", func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }}, true
	case has("\x78\x9c"): // in old apport reports
		return wrapper{"zlib data", func(r *bufio.Reader) (io.Reader, error) { return zlib.NewReader(r) }}, true
	case has("ProblemType: "):
		return wrapper{"apport report", openReport}, true
	}
	return wrapper{}, false
}

// unpack leaves in d.file the core itself, open to random access, and returns its size.
func (d *Dump) unpack() (size int64, err error) {
	info, err := d.file.Stat()
	if err != nil {
		return 0, err
	}
	if info.IsDir() {
		return 0, errors.New("is a directory, not a core dump")
	}
	stream, format, err := unwrap(d.file)
	if err != nil {
		return 0, err
	}
	if format == "" && info.Mode().IsRegular() {
		return info.Size(), nil
	}
	plain, err := os.CreateTemp("", "binexec-core-")
	if err != nil {
		return 0, fmt.Errorf("cannot be unpacked: %w", err)
	}
	os.Remove(plain.Name()) // it may hold secrets, so it must not outlive us
	defer d.file.Close()
	d.file = plain

	out := &sparseWriter{file: plain}
	size, damage := copyCore(out, stream)
	if err := errors.Join(out.err, plain.Truncate(size)); err != nil {
		return 0, fmt.Errorf("cannot be unpacked: %w; TMPDIR can name a place with more room", err)
	}
	if errors.Is(damage, errTooLarge) {
		return 0, damage
	} else if damage != nil {
		d.Missing = append(d.Missing, fmt.Sprintf("The %s is cut short or damaged (%v).", cmp.Or(format, "stream"), damage))
	}
	return size, nil
}

var errTooLarge = fmt.Errorf("unpacks to more than the limit of %d GiB; unpack it to a file, which is read in place whatever its size", maxUnpacked>>30)

// copyCore copies no more than a core's headers call for, so what is no core, or too large, is not unpacked.
func copyCore(out io.Writer, stream io.Reader) (size int64, err error) {
	// The first has room for the most segments that an ELF header can count, and the second for gdb's section headers.
	const startSize, trailerSize = 4 << 20, 64 << 20
	var start bytes.Buffer
	if size, err = io.Copy(io.MultiWriter(out, &start), io.LimitReader(stream, startSize)); size < startSize {
		return size, err
	}
	claimed := claimedSize(start.Bytes())
	if claimed > maxUnpacked {
		return size, errTooLarge
	} else if claimed == 0 {
		return size, nil
	}
	rest, err := io.Copy(out, io.LimitReader(stream, int64(claimed)+trailerSize-size))
	return size + rest, err
}

// claimedSize returns where the last segment of a core ends, or zero for what is no core.
func claimedSize(start []byte) (size uint64) {
	h, err := readHeader(bytes.NewReader(start), uint64(len(start)))
	if err != nil {
		return 0
	}
	if h.Phnum == manySegments {
		size = h.Shoff
	}
	for _, p := range programHeaders(start) {
		if p.Filesz > 0 {
			size = max(size, min(p.Off, maxUnpacked)+min(p.Filesz, maxUnpacked))
		}
	}
	return size
}

// unwrap removes every layer of packing, and names the innermost.
func unwrap(file io.Reader) (stream *bufio.Reader, format string, err error) {
	stream = bufio.NewReader(file)
	for range maxWrappers {
		start, err := stream.Peek(16)
		if len(start) == 0 && format != "" && !errors.Is(err, io.EOF) {
			return nil, "", fmt.Errorf("its %s is cut short or damaged: %w", format, err)
		}
		w, ok := wrapperOf(start)
		if !ok {
			break
		}
		inner, err := w.open(stream)
		if err != nil {
			return nil, "", fmt.Errorf("cannot read this %s: %w", w.name, err)
		}
		stream, format = bufio.NewReader(io.LimitReader(inner, 2*maxUnpacked)), w.name
	}
	return stream, format, nil
}

// A sparseWriter leaves holes for zeros, which most of a large core is.
type sparseWriter struct {
	file   *os.File
	offset int64
	err    error
}

func (w *sparseWriter) Write(p []byte) (int, error) {
	if !isZero(p) {
		if _, w.err = w.file.WriteAt(p, w.offset); w.err != nil {
			return 0, w.err
		}
	}
	w.offset += int64(len(p))
	return len(p), nil
}
