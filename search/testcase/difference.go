package testcase

// A Difference stands for the inputs on which two builds differ for one cause.
type Difference struct {
	Description string   `json:"description"`
	Case        string   `json:"case"`              // its name in cases/
	Count       int      `json:"count"`             // of the inputs that were found
	Parts       []string `json:"parts"`             // that differ, as --compare names them
	Options     []Text   `json:"options,omitempty"` // that the case needs, beyond the stated ones
	Native      string   `json:"native"`
	Old         Conduct  `json:"old"`
	New         Conduct  `json:"new"`
	Files       []string `json:"files,omitempty"` // how the new build's differ from the old one's
}

// Conduct is what one build does on the case of a Difference. Of each stream that differs it has the first line that does.
type Conduct struct {
	Outcome string `json:"outcome"`
	Stdout  *Text  `json:"stdout,omitempty"`
	Stderr  *Text  `json:"stderr,omitempty"`
}

// A Comparison is the account of a search for differences.
type Comparison struct {
	Against Text     `json:"against"` // the old build, by the host's path
	Parts   []string `json:"parts"`
	Masks   []Text   `json:"masks,omitempty"`
	Inputs  uint64   `json:"inputs"`            // concrete ones that were run on both builds
	Changes *Changes `json:"changes,omitempty"` // unless the search ended before they were known
}

// Changes say where the code of the new build differs from that of the old.
type Changes struct {
	Functions []ChangedFunction `json:"functions"`
	Unmatched []string          `json:"unmatched,omitempty"` // the files of which too much differs to list it
}

// A ChangedFunction is one of the new build with blocks that the old build lacks.
type ChangedFunction struct {
	Name    string `json:"name"`
	Place   string `json:"place"` // of the first such block that has not run, or else of the first
	Blocks  int    `json:"blocks"`
	Reached int    `json:"reached"` // of the blocks, by inputs on which the builds were compared
}
