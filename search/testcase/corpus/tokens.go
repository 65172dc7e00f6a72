package corpus

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

var (
	// tokenLine has an optional name and level, as in kw_if@2="if".
	tokenLine   = regexp.MustCompile(`^(?:[^\s"=]+\s*=?\s*)?"((?s:.*))"$`)
	tokenEscape = regexp.MustCompile(`\\(?:x[[:xdigit:]]{2}|[\\"])`)
)

// ReadDictionary returns the tokens of a file in the syntax of AFL++ and libFuzzer.
func ReadDictionary(path string) (tokens [][]byte, err error) {
	const largest = 16 << 20
	text, err := hostfile.Read(path, largest)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		match := tokenLine.FindSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf(`%s:%d: %+.40q is no token; write "text" or name="text"`, path, i+1, line)
		}
		if bytes.ContainsRune(tokenEscape.ReplaceAll(match[1], nil), '\\') {
			return nil, fmt.Errorf(`%s:%d: the only escapes are \xNN, \\ and \"`, path, i+1)
		}
		if token := tokenEscape.ReplaceAllFunc(match[1], unescape); len(token) > 0 {
			tokens = append(tokens, token)
		}
	}
	return tokens, nil
}

func unescape(escape []byte) []byte {
	if escape[1] != 'x' {
		return escape[1:]
	}
	b, _ := hex.AppendDecode(nil, escape[2:])
	return b
}
