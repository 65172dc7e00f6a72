package libc

import "strings"

const spaces = " \t\n\v\f\r"

// A directive is one step of a format of scanf.
type directive struct {
	verb     byte // of a conversion, a space for white space, or zero for a literal
	literal  byte
	discards bool
	width    uint64
	size     uint64 // of an integer
}

// parseScanFormat fails on what the summary leaves to the real routine, such as floats, sets and wide characters.
func parseScanFormat(format string) (directives []directive, ok bool) {
	const longestWidth = 1 << 20
	for format != "" {
		d := directive{literal: format[0], size: 4}
		if format = format[1:]; d.literal != '%' {
			if strings.IndexByte(spaces, d.literal) >= 0 {
				d.verb = ' '
			} else if d.literal >= 0x80 {
				return nil, false
			}
			directives = append(directives, d)
			continue
		}
		format, d.discards = strings.CutPrefix(format, "*")
		for ; format != "" && format[0]-'0' < 10 && d.width < longestWidth; format = format[1:] {
			d.width = 10*d.width + uint64(format[0]-'0')
		}
		rest := strings.TrimLeft(format, "hljzt")
		switch format[:len(format)-len(rest)] {
		case "":
		case "hh":
			d.size = 1
		case "h":
			d.size = 2
		case "l", "ll", "j", "z", "t":
			d.size = 8
		default:
			return nil, false
		}
		if rest == "" || strings.IndexByte("diuoxXn", rest[0]) < 0 && (d.size != 4 || rest[0] != 'c' && rest[0] != 's') {
			return nil, false
		}
		d.verb, format = rest[0], rest[1:]
		directives = append(directives, d)
	}
	return directives, true
}
