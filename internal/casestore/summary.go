package casestore

const summaryFile = "summary.json"

// A Summary is the content of summary.json.
type Summary struct {
	Format       int     `json:"format"`
	Verdict      string  `json:"verdict"`
	Seconds      float64 `json:"seconds"`
	Instructions uint64  `json:"instructions"`
	Work         uint64  `json:"work"`
	Paths        uint64  `json:"paths"`
	Pruned       uint64  `json:"pruned"`
	Evicted      uint64  `json:"evicted,omitempty"` // states that were moved out of memory
	Cases        int     `json:"cases"`
	Diverged     int     `json:"diverged"`
	Blocks       struct {
		Covered int `json:"covered"`
		Total   int `json:"total"`
	} `json:"blocks"`
	Solver struct {
		Queries  uint64  `json:"queries"`
		SATCalls uint64  `json:"sat_calls"`
		Seconds  float64 `json:"seconds"`
	} `json:"solver"`
	Chop struct {
		Snapshots  uint64 `json:"snapshots"`
		Recoveries uint64 `json:"recoveries"`
		// Slices counts the distinct slices. The two sizes are sums over them: what they keep, and of how much.
		Slices            uint64 `json:"slices"`
		SliceInstructions uint64 `json:"slice_instructions"`
		WholeInstructions uint64 `json:"whole_instructions"`
		// The functions that --skip auto chose, and those that it gave up on.
		Chosen  []string `json:"chosen,omitempty"`
		Dropped []string `json:"dropped,omitempty"`
	} `json:"chop"`
	Given    *Given   `json:"given,omitempty"`
	Seeds    *Seeds   `json:"seeds,omitempty"`
	Gaps     []Gap    `json:"gaps"`
	Timeline []Moment `json:"timeline"`
	// Dead is nil unless every path was tried.
	Dead []DeadFunction `json:"dead_code,omitzero"`
}

// Given is what came of the inputs that a search started from.
type Given struct {
	Inputs  int `json:"inputs"`  // that were run
	Misfits int `json:"misfits"` // those of them that the shape does not hold
	Blocks  int `json:"blocks"`  // covered once they had run
}

// Seeds is what came of making inputs for a fuzzer.
type Seeds struct {
	Read    int `json:"read"`    // inputs that were offered
	Solved  int `json:"solved"`  // inputs that the solver made
	Written int `json:"written"` // inputs of either kind that were kept
	Edges   int `json:"edges"`   // sides of branches and targets of jumps that they take
}

// A Moment is how far a search had got when its coverage grew.
type Moment struct {
	Seconds float64 `json:"seconds"`
	Work    uint64  `json:"work"`
	Paths   uint64  `json:"paths"`
	Queries uint64  `json:"queries"`
	Blocks  int     `json:"blocks"`
}

// A Gap is a reason that a search was less than complete.
type Gap struct {
	Reason string `json:"reason"`
	Place  string `json:"place"`
	Count  uint64 `json:"count"`
}

// JSON returns the summary as it is written.
func (s Summary) JSON() []byte {
	s.Format, s.Gaps, s.Timeline = Format, append([]Gap{}, s.Gaps...), append([]Moment{}, s.Timeline...)
	return marshal(s)
}

// WriteSummary writes summary.json.
func (s *Store) WriteSummary(summary *Summary) error { return s.WriteFile(summaryFile, summary.JSON()) }
