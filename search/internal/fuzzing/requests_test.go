package fuzzing

import "testing"

func TestAKeywordGetsACaseForEachKindOfAnswer(t *testing.T) {
	c := Corpus{places: map[string]int{"GET": 1, "PUT": 1}, exchanges: map[string]bool{}}
	for _, e := range []struct {
		request, answer string
		isNew           bool
	}{
		{"GET a\n", "status 1 at noon\n", true},
		{"GET b\n", "status 1 at night\n", false},
		{"GET c\n", "status 2\n", true},
		{"PUT c\n", "status 2\n", true},
		{"PUT c\n", "", true},
		{"GOT c\n", "status 2\n", false},
		{"", "status 3\n", false},
	} {
		if got := c.isNewExchange([]byte(e.request), []byte(e.answer)); got != e.isNew {
			t.Errorf("%q, answered by %q: got %v", e.request, e.answer, got)
		}
	}
}
