package main

import (
	"slices"
	"testing"
)

func TestChangesAreOfCodeInFunctions(t *testing.T) {
	const source = `static int limit = 7 + 1;
int
f (int n)
{
  /* n < 3 */
  if (n < 'a')
    puts ("2 + 2");
  assert (n != 5);
  return n * 10;
}
`
	var got []string
	for _, changes := range possibleChanges(source) {
		got = append(got, changes[0].describe(source), changes[len(changes)-1].describe(source))
	}
	want := []string{
		`6: if (n <= 'a') (for "<")`, `6: if (n != 'a') (for "<")`,
		`9: return n + 10; (for "*")`, `9: return n % 10; (for "*")`,
		`9: return n * 9; (for "10")`, `9: return n * 11; (for "10")`,
		`6: if (!(n < 'a')) (for "(n < 'a')")`,
		`7: ; (for "puts (\"2 + 2\")")`,
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		t.Errorf("the first and last of each kind are\n%q, not\n%q", got, want)
	}
}
