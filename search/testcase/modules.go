package testcase

// A Module is the coverage of the program or of a library.
type Module struct {
	Name         string `json:"name"`
	Instructions int    `json:"instructions"` // that are covered
	// Covered and Total are blocks. They are zero if a large program's library was not analysed.
	Covered int `json:"covered,omitempty"`
	Total   int `json:"total,omitempty"`
}

// Modules are those whose coverage counts, in the order of loading.
type Modules []Module

// Working leaves out the libraries that have a slight part of what is covered, as one does that is only initialised.
func (all Modules) Working(program string) (working Modules) {
	const slight = 20
	instructions := 0
	for _, m := range all {
		instructions += m.Instructions
	}
	for _, m := range all {
		if m.Name == program || m.Instructions*slight >= instructions {
			working = append(working, m)
		}
	}
	return working
}

// Blocks sums the blocks.
func (all Modules) Blocks() (covered, total int) {
	for _, m := range all {
		covered, total = covered+m.Covered, total+m.Total
	}
	return covered, total
}

// WorkingBlocks counts the blocks of the program and of the libraries that do its work, as far as their coverage counts.
func (s *Summary) WorkingBlocks() (covered, total int) {
	if s.Program == nil || len(s.Modules) == 0 {
		return s.Blocks.Covered, s.Blocks.Total
	}
	return s.Modules.Working(s.Program.Name).Blocks()
}
