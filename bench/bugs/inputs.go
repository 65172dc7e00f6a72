package main

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"strings"
)

// These make the starting inputs and the proofs.

func little16(n int) string { return string(binary.LittleEndian.AppendUint16(nil, uint16(n))) }
func little32(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
func big16(n int) string    { return string(binary.BigEndian.AppendUint16(nil, uint16(n))) }
func big32(n int) string    { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }
func octet(n int) string    { return string([]byte{byte(n)}) }
func zeros(n int) string    { return strings.Repeat("\x00", n) }

// gifFile is square, and has two colours.
func gifFile(side int, blocks ...string) string {
	return "GIF89a" + little16(side) + little16(side) + "\x80\x00\x00" + "\x00\x00\x00\xff\xff\xff" + strings.Join(blocks, "") + ";"
}

func gifControl(disposal int) string {
	return "!\xf9\x04" + octet(disposal<<2) + little16(10) + "\x00\x00"
}

func gifFrame(side, flags int, pixels string) string {
	const codeSize = 2
	var packed bytes.Buffer
	w := lzw.NewWriter(&packed, lzw.LSB, codeSize)
	_, _ = w.Write([]byte(pixels))
	_ = w.Close()
	return "," + zeros(4) + little16(side) + little16(side) + octet(flags) + octet(codeSize) + octet(packed.Len()) + packed.String() + "\x00"
}

// pngFile has two rows of two indexed pixels, which are not compressed.
func pngFile(colours, filter int) string {
	chunk := func(body string) string {
		return big32(len(body)-4) + body + big32(int(crc32.ChecksumIEEE([]byte(body))))
	}
	rows := octet(filter) + "\x00\x01" + "\x00\x01\x00"
	stored := "\x78\x01\x01" + little16(len(rows)) + little16(^len(rows)) + rows + big32(int(adler32.Checksum([]byte(rows))))
	return "\x89PNG\r\n\x1a\n" + chunk("IHDR"+big32(2)+big32(2)+"\x08\x03\x00\x00\x00") +
		chunk("PLTE"+strings.Repeat("rgb", colours)) + chunk("IDAT"+stored) + chunk("IEND")
}

// jpegFile has one grey block, whose first coefficient has so many bits.
func jpegFile(bits int) string {
	segment := func(marker int, body string) string { return "\xff" + octet(marker) + big16(len(body)+2) + body }
	oneCode := "\x01" + zeros(15)
	return "\xff\xd8" + segment(0xdb, "\x00"+strings.Repeat("\x01", 64)) + segment(0xc0, "\x08"+big16(8)+big16(8)+"\x01\x01\x11\x00") +
		segment(0xc4, "\x00"+oneCode+octet(bits)) + segment(0xc4, "\x10"+oneCode+"\x00") +
		segment(0xda, "\x01\x01\x00\x00\x3f\x00") + "\x27\xff\xd9"
}

// bmpFile has two rows of two indexed pixels.
func bmpFile(colours int) string {
	offset := 14 + 40 + 4*colours
	return "BM" + little32(offset+8) + zeros(4) + little32(offset) + little32(40) + little32(2) + little32(2) + little16(1) + little16(8) +
		zeros(24) + strings.Repeat("bgr\x00", colours) + "\x00\x01\x00\x00\x01\x00\x00\x00"
}

// tgaFile has two rows of two pixels, and two colours.
func tgaFile(pixels string) string {
	return "\x00\x01\x01" + little16(0) + little16(2) + "\x18" + zeros(4) + little16(2) + little16(2) + "\x08\x00" + "bgrBGR" + pixels
}

// hdrFile has a row of eight pixels. Each channel is one run.
func hdrFile(comment string, lastRun int) string {
	return "#?RADIANCE\n#" + comment + "\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 8\n" + "\x02\x02" + big16(8) + "\x88r\x88g\x88b" + octet(128+lastRun) + "\x80"
}

// picFile has a row of two pixels.
func picFile(depth int) string {
	return "\x53\x80\xf6\x34" + zeros(84) + "PICT" + big16(2) + big16(1) + zeros(8) + "\x00" + octet(depth) + "\x00\xe0" + "rgbRGB\x00"
}

// vorbisFile ends after the header with the comments.
func vorbisFile(comments int) string {
	page := func(flags, number int, packet string) string {
		return "OggS\x00" + octet(flags) + zeros(12) + little32(number) + zeros(4) + "\x01" + octet(len(packet)) + packet
	}
	return page(2, 0, "\x01vorbis"+zeros(4)+"\x01"+little32(8000)+zeros(12)+"\x88\x01") +
		page(0, 1, "\x03vorbis"+little32(4)+"Xiph"+little32(comments)+little32(7)+"TITLE=a\x01")
}

// compressedFile has codes of nine bits.
func compressedFile(codes ...int) string {
	const width = 9
	packed := make([]byte, (len(codes)*width+7)/8)
	for bit := range len(codes) * width {
		packed[bit/8] |= byte(codes[bit/width] >> (bit % width) & 1 << (bit % 8))
	}
	return "\x1f\x9d\x90" + string(packed)
}

func cueSheet(index string) string {
	return "TITLE \"Songs\"\nFILE \"a.wav\" WAVE\n  TRACK 01 AUDIO\n    INDEX " + index + " 00:00:00\n"
}
