package suggest

import "testing"

func TestHints(t *testing.T) {
	names := []string{"--time", "--to", "--out", "--strategy", "parse_args", "parse_long_options", "ns::Parser::feed", "read"}
	for word, want := range map[string]string{
		"--tmie": "--time", "--TO": "--to", "--timeout": "--time", "--max-time": "--time", "--output": "--out", "--stra": "--strategy",
		"parse": "parse_args", "Parser::feed": "ns::Parser::feed", "--xy": "", "do_read_header": "", "": "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(word, names); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
