package printing

import "strings"

// A kind says how an operand of a format is passed, and what is made of it.
type kind uint8

const (
	integer kind = iota // widths too
	precision
	character
	str
	double
	longDouble
)

// A conversion takes one operand.
type conversion struct {
	kind kind
	// limit is the most bytes of a string that are read, or unlimited or byOperand.
	limit int
}

const (
	unlimited = -1
	byOperand = -2 // the one before
)

// parse lists the operands that a format takes. It refuses what does more than print them (%n),
// reads wide characters, numbers its operands or is not standard.
func parse(format string) (list []conversion, ok bool) {
	const digits = "0123456789"
	for {
		if _, format, ok = strings.Cut(format, "%"); !ok {
			return list, true
		}
		if format, ok = strings.CutPrefix(strings.TrimLeft(format, "-+ #0'"), "*"); ok {
			list = append(list, conversion{kind: integer})
		} else {
			format = strings.TrimLeft(format, digits)
		}
		limit := unlimited
		if format, ok = strings.CutPrefix(format, ".*"); ok {
			list, limit = append(list, conversion{kind: precision}), byOperand
		} else if format, ok = strings.CutPrefix(format, "."); ok {
			for limit = 0; format != "" && strings.IndexByte(digits, format[0]) >= 0; format = format[1:] {
				limit = min(10*limit+int(format[0]-'0'), scratchSize)
			}
		}
		rest := strings.TrimLeft(format, "hlLjzt")
		if strings.HasPrefix(format, "w") { // C23's w32 and wf32
			rest = strings.TrimLeft(strings.TrimPrefix(format[1:], "f"), digits)
		}
		if rest == "" {
			return nil, false
		}
		size, letter := format[:len(format)-len(rest)], rest[0]
		isReal := strings.IndexByte("aAeEfFgG", letter) >= 0
		switch format = rest[1:]; {
		case letter == '%' || letter == 'm':
		case strings.IndexByte("bBdiouxXp", letter) >= 0:
			list = append(list, conversion{kind: integer})
		case isReal && size == "L":
			list = append(list, conversion{kind: longDouble})
		case isReal && (size == "" || size == "l"):
			list = append(list, conversion{kind: double})
		case letter == 'c' && size == "":
			list = append(list, conversion{kind: character})
		case letter == 's' && size == "":
			list = append(list, conversion{str, limit})
		default:
			return nil, false
		}
	}
}
