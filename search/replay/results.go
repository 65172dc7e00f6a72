package replay

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A Status says how a case compares with its record.
type Status string

// The statuses.
const (
	AsRecorded Status = "as-recorded"
	Differs    Status = "differs"
	Updated    Status = "updated"
	Ran        Status = "ran" // it has no record
	Skipped    Status = "skipped"
	Trouble    Status = "error"
)

// A Result is what came of one case.
type Result struct {
	Case        string          `json:"case"`
	Status      Status          `json:"status"`
	Failed      bool            `json:"failed"`
	Reason      string          `json:"reason,omitempty"` // of Skipped or Trouble
	Outcome     string          `json:"outcome,omitempty"`
	Differences []string        `json:"differences,omitempty"`
	Findings    []world.Finding `json:"findings,omitempty"`
	Unchecked   string          `json:"unchecked,omitempty"` // why the model did not follow it to its end
	Seconds     float64         `json:"seconds"`

	Native world.Result `json:"-"`
}

// Results are those of a whole replay.
type Results []*Result

// Count returns how many have any of the statuses.
func (rs Results) Count(statuses ...Status) int {
	return rs.CountFunc(func(r *Result) bool { return slices.Contains(statuses, r.Status) })
}

// CountFunc returns how many meet a condition.
func (rs Results) CountFunc(holds func(*Result) bool) (count int) {
	for _, r := range rs {
		if holds(r) {
			count++
		}
	}
	return count
}

// Failed returns how many fail.
func (rs Results) Failed() int { return rs.CountFunc(func(r *Result) bool { return r.Failed }) }

// JSON returns the results with their totals.
func (rs Results) JSON() []byte {
	text, _ := json.MarshalIndent(struct { // none of our types can fail
		Format     int     `json:"format"`
		Replayed   int     `json:"replayed"`
		AsRecorded int     `json:"as_recorded"`
		Differing  int     `json:"differing"`
		Updated    int     `json:"updated"`
		Failed     int     `json:"failed"`
		Skipped    int     `json:"skipped"`
		Errors     int     `json:"errors"`
		Cases      Results `json:"cases"`
	}{
		testcase.Format, rs.Count(AsRecorded, Differs, Updated, Ran), rs.Count(AsRecorded), rs.Count(Differs, Updated), rs.Count(Updated),
		rs.Failed(), rs.Count(Skipped), rs.Count(Trouble), append(Results{}, rs...),
	}, "", "  ")
	return append(text, '\n')
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newMessage(lines ...string) *junitMessage {
	for i, line := range lines {
		lines[i] = shellword.Printable([]byte(line))
	}
	return &junitMessage{lines[0], strings.Join(lines, "\n")}
}

// JUnit returns the results in the XML that CI servers read.
func (rs Results) JUnit() []byte {
	suite := junitSuite{Name: "binexec replay", Tests: len(rs), Failures: rs.Failed(), Errors: rs.Count(Trouble), Skipped: rs.Count(Skipped)}
	total := 0.0
	for _, r := range rs {
		path := filepath.Clean(r.Case)
		c := junitCase{Class: filepath.Dir(path), Name: filepath.Base(path), Time: fmt.Sprintf("%.3f", r.Seconds)}
		switch total += r.Seconds; {
		case r.Status == Skipped:
			c.Skipped = newMessage(r.Reason)
		case r.Status == Trouble:
			c.Error = newMessage(r.Reason)
		case r.Failed:
			c.Failure = newMessage(r.explanation()...)
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Time = fmt.Sprintf("%.3f", total)
	text, _ := xml.MarshalIndent(struct { // likewise
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text)
}

func (r *Result) explanation() []string {
	lines := slices.Clone(r.Differences)
	for _, f := range r.Findings {
		lines = append(lines, "has "+Describe(f))
		for i, frame := range f.Stack {
			lines = append(lines, fmt.Sprintf("  #%d %s", i, frame))
		}
	}
	return lines
}
