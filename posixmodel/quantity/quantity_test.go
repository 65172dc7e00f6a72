package quantity

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestTimesInTheUsualSpellings(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		90 * time.Second:        {"90", " 90S ", "1m30s", "1 min 30 sec", "1.5min", "1,5 minutes", "0:01:30", "90\u00a0s", "+90"},
		1500 * time.Millisecond: {"1.5", "1,5s", "1500ms", "1_500 msec"},
		90 * time.Minute:        {"1h30m", "1h 30m", "1:30:00", "1 Hour 30 Mins", "5.4e3"},
		60 * time.Hour:          {"2d12h", "2.5 days"},
		0:                       {"0", "-1s", "soon", "1e99", "nan", "inf", "", "1m30", "1 30", "5 parsecs", "1:99", "1..5"},
	} {
		for _, text := range texts {
			if got, err := Duration(text); got != want || errors.Is(err, ErrForm) != (want == 0) {
				t.Errorf("%q is %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestSizesInTheUsualSpellings(t *testing.T) {
	for want, texts := range map[int64][]string{
		4 << 30: {"4GiB", "4 GB", "4g", "4Gi", "4 gigabytes", "4096M", "4,294,967,296"},
		3 << 29: {"1.5G", "1,5 GB"},
		4096:    {"4k", "4KB", "4096", "04096", "4096B", "4096 bytes", "0x1000", "0X1000", "4_096"},
		102:     {"0.1k"},
		0:       {"0"},
		-1:      {"", "k", "1.5", "-4", "4 parsecs", "1e30T", "4k4", "4i", "4bb", "0x", "1???"},
	} {
		for _, text := range texts {
			if got, err := Bytes(text); got != max(want, 0) || errors.Is(err, ErrForm) != (want < 0) {
				t.Errorf("%q is %d, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestWhatIsAmbiguousGetsBothReadings(t *testing.T) {
	_, clock := Duration("1:30")
	_, seconds := Duration("1,500s")
	_, size := Bytes("4,096")
	for want, err := range map[string]error{"1m30s or 1h30m": clock, "1500 or 1.500": seconds, "4096 or 4.096": size} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
