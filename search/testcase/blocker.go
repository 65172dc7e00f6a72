package testcase

import (
	"strconv"
	"strings"
)

// A Blocker is a branch that has run, behind whose other side lies much code that has not.
type Blocker struct {
	Place  string `json:"place"`
	Line   string `json:"line,omitempty"` // FILE:LINE
	Blocks int    `json:"blocks"`         // behind it, less those behind the blockers before it
	Why    string `json:"why,omitempty"`  // what is known, as a clause
	Uses   string `json:"uses,omitempty"` // a string of the code behind it
	Option string `json:"option,omitempty"`
}

// Explanation is all that is known of the blocker but its place and size, or "".
func (b Blocker) Explanation() string {
	var clauses []string
	if b.Why != "" {
		clauses = append(clauses, b.Why)
	}
	if b.Uses != "" {
		clauses = append(clauses, "the code behind uses "+strconv.Quote(b.Uses))
	}
	if b.Option != "" {
		clauses = append(clauses, "try "+b.Option)
	}
	return strings.Join(clauses, "; ")
}
