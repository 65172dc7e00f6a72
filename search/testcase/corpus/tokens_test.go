package corpus

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readText(t *testing.T, text string) ([][]byte, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "words.dict")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ReadDictionary(path)
}

func TestADictionaryIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "# a comment\n\nplain=\"if\"\n  level@2 = \"a b\"\n\"\\x00\\xFf\\\\\\\"\"\nempty=\"\"\nquote=\"\"\"\n\"é#\"\n"
	want := [][]byte{[]byte("if"), []byte("a b"), []byte("\x00\xff\\\""), []byte(`"`), []byte("é#")}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	written, _ := Dictionary(want[:3])
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": wide,
		"no last newline": strings.TrimSpace(clean), "ours": string(written) + "\"\\\"\"\n\"é#\"",
	} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestABadDictionaryNamesItsLine(t *testing.T) {
	for _, line := range []string{`word`, `"open`, `"a" "b" c`, `"\n"`, `"\x4"`} {
		if _, err := readText(t, "\"fine\"\n"+line+"\n"); err == nil || !strings.Contains(err.Error(), "words.dict:2: ") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
