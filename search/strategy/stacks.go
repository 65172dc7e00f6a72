package strategy

// stacks hold entries for each worker apart, so that depth-first orders keep a subtree in one core's cache.
type stacks struct {
	byWorker []ticketList
	served   func() int // as Environment.Worker
}

func (s *stacks) worker() int {
	if s.served == nil {
		return 0
	}
	return s.served()
}

// own returns the stack of the worker that is being served.
func (s *stacks) own() *ticketList {
	worker := s.worker()
	for len(s.byWorker) <= worker {
		s.byWorker = append(s.byWorker, nil)
	}
	return &s.byWorker[worker]
}

func (s *stacks) add(e *Entry) { s.own().add(e) }

// pick is that of the worker's own stack. Failing that it takes another's oldest entry, which stands for the most work.
func (s *stacks) pick(choose func(count int) int) *Entry {
	e := s.own().pick(choose)
	for i := 0; e == nil && i < len(s.byWorker); i++ {
		e = s.byWorker[(s.worker()+1+i)%len(s.byWorker)].oldest()
	}
	return e
}
