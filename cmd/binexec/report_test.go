package main

import (
	"strings"
	"testing"
)

func TestTheRecordedCommandHoldsNoSecret(t *testing.T) {
	for _, c := range []struct{ typed, want string }{
		{"cover --nats nats://me:secret@host -j1 --workers-only --", "cover -j1 --"},
		{"cover --nats=nats://secret@host --nats-creds secret --env A=1", "cover --env A=1"},
		{"repro --env A=secret --env=B=secret --core core", "repro --env A=... --env B=... --core core"},
	} {
		words := strings.Fields(c.typed)
		if got := strings.Join(withoutSecrets(words, words[0] == "repro"), " "); got != c.want {
			t.Errorf("%s is recorded as %s", c.typed, got)
		}
	}
}
