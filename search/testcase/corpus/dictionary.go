package corpus

import "fmt"

const (
	// longestToken is libFuzzer's limit; AFL++ takes twice as much.
	longestToken = 64
	// mostTokens is how many AFL++ tries in turn; of more, it takes a random sample.
	mostTokens = 256
)

// Dictionary returns the first of the constants as a dictionary that AFL++ and libFuzzer read, and how many it holds.
// Single bytes, which any fuzzer guesses, come last.
func Dictionary(constants [][]byte) (text []byte, count int) {
	var words, letters []string
	seen := map[string]bool{"": true}
	for _, constant := range constants {
		token := string(constant[:min(len(constant), longestToken)])
		switch {
		case seen[token]:
		case len(token) == 1:
			letters = append(letters, token)
		default:
			words = append(words, token)
		}
		seen[token] = true
	}
	tokens := append(words, letters...)
	tokens = tokens[:min(len(tokens), mostTokens)]

	text = []byte("# The constants that the program compared its input with.\n")
	for _, token := range tokens {
		text = append(appendQuoted(text, token), '\n')
	}
	return text, len(tokens)
}

// appendQuoted uses \xNN alone, the one escape that both fuzzers take anywhere in a token.
func appendQuoted(text []byte, token string) []byte {
	text = append(text, '"')
	for _, b := range []byte(token) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			text = fmt.Appendf(text, `\x%02x`, b)
		} else {
			text = append(text, b)
		}
	}
	return append(text, '"')
}
