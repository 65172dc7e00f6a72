package main

import (
	"strings"
	"testing"
	"time"
)

func TestAMissCountsAsTheLimit(t *testing.T) {
	found := func(cpu time.Duration) *result { return &result{IsFound: true, CPU: cpu} }
	missed := &result{CPU: time.Second, Others: 1}
	figures := table{tools: tools()[:1], limit: 16 * time.Second, rows: []row{
		{bug{name: "a"}, [][]*result{{missed, found(time.Second), found(time.Millisecond)}}},
		{bug{name: "b", isHeldOut: true}, [][]*result{{missed, found(time.Second), missed}}},
		{bug{name: "unfinished"}, [][]*result{{found(time.Second), nil, nil}}},
	}}
	var out strings.Builder
	figures.print(&out)
	printed := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"seeded | 1.00 * |", "| b † | | seeded | missed * |", "of 2 | | | 1 |", "mean | | | 4.00 |", "mean † | | | 16.00 |"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

func TestOnlyTheFaultingStackIsAPlace(t *testing.T) {
	report := []byte(`==3==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000018
READ of size 1 at 0x602000000018 thread T0
    #0 0x555555634bfe in parse_string /source/cJSON.c:787:9
    #1 0x55555567553f  (/lib/libc.so.6+0x27249)
    #2 0x55555567553f in parse_value /source/cJSON.c:1365:16

allocated by thread T0 here:
    #0 0x555555634bfe in malloc
`)
	for place, want := range map[string]bool{"parse_string": true, "other|parse_value": true, "parse": false, "malloc": false} {
		if got := (bug{place: place}).isIn(report); got != want {
			t.Errorf("%s: got %v, want %v", place, got, want)
		}
	}
}
