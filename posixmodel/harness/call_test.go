package harness

import (
	"strings"
	"testing"
)

func TestACallIsPrintedAsItIsRead(t *testing.T) {
	for _, test := range []struct{ call, input, made string }{
		{`f()`, "", `f()`},
		{`f(i8, u8, i16, -1..3, 0..300)`, "\xff\xff\x00\x80\x09\x01\x01", `f(-1, 255, -32768, 3, 257)`},
		{`f(str:4, sym:3, out:2)`, "a?\x00b'?\x1b", `f("a?", sym:"\x27\?\x1b", out:2)`},
		{`f(&&i32, sym:"\"?\?")`, "\x05", `f(&&5, sym:"\"\x00\?")`},
		{`f(zero:16{0: str:1, 8: callback})`, "x", `f(zero:16{0: "x", 8: callback})`},
		{`f(1 | u8 | 3, 4 | 5, sym:1+8 | 0)`, "\x01\x07\x02\x00z", `f(7, 4, sym:"z"+8)`},
		{`f(*g(u8, @&0 | zero:8){8: u8}, callback:16, &8 then 1..4)`, "\x02\x01\x03", `f(*g(2, @zero:8){8: 3}, callback:16, &8)`},
	} {
		c, _, err := parseCall(test.call)
		if err != nil {
			t.Fatalf("%s: %v", test.call, err)
		}
		c.trust, c.width, c.returns = trustsKinds, 4, []int64{-1, 0}
		made := c.On([]byte(test.input)).String()
		if again := CallOf(c.Entry()); c.String() != test.call || made != test.made || again.Entry() != c.Entry() {
			t.Errorf("%s is printed as %s, makes %s, and comes back as %s", test.call, c, made, again.Entry())
		}
		if again, _, err := parseCall(made); err != nil || again.InputSize() != 0 || again.String() != made {
			t.Errorf("%s is read as %v, error %v", made, again, err)
		}
	}
}

func TestABadCallNamesItsPlace(t *testing.T) {
	for call, want := range map[string]string{
		``:                         "column 1: expected a function's name",
		`f(1`:                      `column 4: expected "," or ")", but found the end`,
		`f(1,)`:                    "column 5: expected an argument",
		`f(1) x`:                   "column 6: expected the end",
		`f("é", i7)`:               "column 8: expected an argument",
		`f(sym:x)`:                 "column 7: the size must be",
		`f(sym)`:                   `column 6: expected ":"`,
		`f("abc)`:                  "column 3: the text has no closing quote",
		`f("a\q")`:                 "column 5: the text has the escape",
		`f(5..1)`:                  "column 3: a range is",
		`f(0x10000000000000000)`:   "column 3: 0x10000000000000000 does not fit",
		`f(zero:8{1: 0})`:          "column 10: the offset must be a number from 0 to 0",
		`f(&&&&&&&&1)`:             "column 11: pointers nest",
		`f(@1)`:                    "column 3: @ marks one argument of an inner call",
		`f(g(@1, @2))`:             "column 9: @ marks one",
		`f(*1)`:                    "column 3: * goes before a call",
		`f(1 |)`:                   "column 6: expected an argument",
		`f(&1 then i8)`:            `column 11: "then" takes`,
		`f(sym:1048576, sym:1048)`: "column 16: this makes more than",
	} {
		if _, _, err := parseCall(call); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", call, err, want)
		}
		for end := range call {
			if _, isBare, err := parseCall(call[:end]); err == nil && !isBare && !strings.Contains(call[:end], ")") {
				t.Errorf("%s is accepted", call[:end])
			}
		}
	}
}
