package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/testcase"
)

// A loan is states that a task has taken. They count as unexplored until its reply has been taken in whole,
// and only that reply's states go on, so no path is lost or counted twice however often the task is done.
type loan struct {
	records  []machine.Record
	time     time.Duration
	failures int
}

const (
	// A task is short while some hands would be idle until it is split, and long enough to pay for its start otherwise.
	shortestTask, longestTask = 100 * time.Millisecond, 3 * time.Second
	tasksPerHand              = 2
)

// A delegator hands a search's states to a crew. Its worker only runs what comes back.
type delegator struct {
	*worker
	crew      cluster.Crew
	hints     [][]byte
	isPatient bool
	tasks     uint64
}

func (s *Search) delegate(w *worker) {
	const withdrawingTime = 500 * time.Millisecond
	d := &delegator{worker: w, crew: s.options.Crew}
	for _, l := range slices.Backward(s.scheduler.leaders.waiting) {
		d.hints = keepLatest(append(d.hints, l.witness.Bytes()))
	}
	if err := d.run(); w.ctx.Err() == nil {
		s.scheduler.abort(err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), withdrawingTime)
	defer cancel()
	_ = d.crew.Withdraw(ctx) // tasks that stay only waste a worker's time
	s.scheduler.noteCounts(w)
}

func (d *delegator) run() error {
	s := d.search.scheduler
	for d.ctx.Err() == nil {
		for d.ctx.Err() == nil {
			l, err := s.borrow(tasksPerHand*d.crew.Hands(), d.timeLeft())
			if err == nil && l != nil {
				err = d.submit(l)
			}
			if err != nil {
				return err
			} else if l == nil {
				break
			}
		}
		if len(s.lent) == 0 {
			return nil
		}
		answer, err := d.crew.Next(d.ctx)
		if err == nil {
			err = d.absorb(answer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *delegator) timeLeft() time.Duration {
	if o := &d.search.options; o.Time > 0 {
		return time.Until(o.Began.Add(o.Time))
	}
	return time.Hour
}

// unsubmitted stands for the name of a loan's task until it has one.
const unsubmitted = ^cluster.ID(0)

// borrow takes states from the depot, unless it is empty or so many loans are out.
func (s *scheduler) borrow(most int, timeLeft time.Duration) (*loan, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.depot.hasNext() {
		s.depot.releaseTwins()
	}
	if len(s.lent) >= most || !s.depot.hasNext() {
		return nil, nil
	}
	l := &loan{time: shortestTask}
	if s.depot.count >= most {
		// What is still out at the end is lost to this run.
		l.time = max(shortestTask, min(longestTask, timeLeft/(2*tasksPerHand), time.Since(s.timeline.began)/2))
	}
	var err error
	l.records, err = s.depot.take(max(1, s.depot.count/(most-len(s.lent))))
	s.lent[unsubmitted] = l
	return l, err
}

func (d *delegator) submit(l *loan) error {
	s, o := d.search, &d.search.options
	d.tasks++
	t := task{
		Terms: terms{
			Targets: o.Targets, Avoid: o.Avoid, Stubs: o.Stubs, Skip: o.Skip, Base: o.Base, Seed: o.Seed + d.tasks,
			Strategy: o.Strategy, Slice: o.Slice, RecoveryStrategy: o.RecoveryStrategy, RecoveryShare: o.RecoveryShare,
			Prune: s.pruneModeAfter(&s.scheduler.elsewhere), KeepAll: o.KeepAll, WantsLeads: o.Accept != nil, Reports: map[string]backtrace.Report{},
		},
		States: batch{Data: machine.EncodeRecords(l.records), Count: len(l.records)},
		Time:   l.time, Covered: s.reportedCoverage().Save(), Hints: d.hints, IsPatient: d.isPatient,
	}
	for _, named := range slices.Concat(s.Targets(), s.avoid) {
		if named.Report != nil {
			t.Terms.Reports[named.Text] = *named.Report
		}
	}
	for _, g := range s.goals {
		t.Met = append(t.Met, g.met.Load())
	}
	for _, witness := range s.earlier.repeatable {
		t.Repeatable = append(t.Repeatable, witness.Bytes())
	}
	id, err := d.crew.Submit(d.ctx, taskLabel.Pack(&t))
	if err == nil {
		s.scheduler.rename(unsubmitted, id)
	}
	return err
}

func (s *scheduler) rename(from, to cluster.ID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lent[to] = s.lent[from]
	delete(s.lent, from)
}

// absorb takes in a reply. If the search ends meanwhile, its task stays unexplored.
func (d *delegator) absorb(answer cluster.Reply) error {
	s := d.search
	l := s.scheduler.lent[answer.Task]
	if l == nil {
		return nil
	}
	if answer.Failure != "" {
		return d.fail(l, answer)
	}
	r := new(reply)
	if err := replyLabel.Unpack(answer.Data, r); err != nil {
		return err
	}
	s.scheduler.beginAbsorbing(&d.hand)
	isWhole := true
	for _, find := range r.Finds {
		if isWhole = d.ctx.Err() == nil; !isWhole {
			break
		}
		if err := d.examine(find); err != nil {
			return err
		}
	}
	isWhole = isWhole && d.rerunner.ctx.Err() == nil // else the last run was cut short
	isNovel := s.explored.Merge(r.Seen)
	d.hints = keepLatest(append(d.hints, r.Hints...))
	switch {
	case !isWhole && !s.isReached():
		return nil
	case !r.HasAdvanced && len(r.States) > 0 && !s.isReached():
		l.time *= 2
		s.scheduler.rename(answer.Task, unsubmitted)
		return d.submit(l)
	}
	return s.scheduler.settleLoan(d.worker, answer.Task, r, isNovel)
}

// fail tries a task again, since the fault may be one worker's, and then gives its states up as a gap.
func (d *delegator) fail(l *loan, answer cluster.Reply) error {
	const mostFailures = 3
	s := d.search
	if l.failures++; l.failures < mostFailures {
		s.scheduler.rename(answer.Task, unsubmitted)
		return d.submit(l)
	}
	var r reply
	r.Account.Summary.Gaps = []testcase.Gap{{Reason: "a worker failed: " + answer.Failure, Place: s.program.Main().Name, Count: uint64(len(l.records))}}
	return s.scheduler.settleLoan(d.worker, answer.Task, &r, false)
}

// examine runs a find whole, as if this worker had made it.
func (d *delegator) examine(find remoteFind) error {
	s := d.search
	if len(find.Witness) != s.program.Shape().Size() || find.Goal >= len(s.goals) {
		return errors.New("a worker's reply does not fit this program and its inputs")
	}
	if find.Goal >= 0 && s.goals[find.Goal].met.Load() {
		return nil
	}
	switch run := d.rerunWitness(expr.NewWitness(find.Witness), find.Instructions, find.Site); {
	case run == nil:
	case find.Goal < 0:
		d.keep(run, find.Always)
	default:
		g := s.goals[find.Goal]
		d.settleSighting(sighting{goal: g, site: find.Site, isLead: find.IsLead}, run)
		d.isPatient = d.isPatient || !g.met.Load()
	}
	return nil
}

func (s *scheduler) beginAbsorbing(h *hand) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.absorbing, h.latestCase = h, s.latestCase()
}

// settleLoan puts what is left of a task's subtrees in their place. Those that found new code go on first.
func (s *scheduler) settleLoan(w *worker, id cluster.ID, r *reply, isNovel bool) (err error) {
	if slices.ContainsFunc(slices.Concat(r.States, r.Twins), func(b batch) bool { return b.File != "" }) {
		return errors.New("a worker's reply names a file")
	}
	var leading []machine.Record
	if isNovel && len(r.States) > 0 {
		if leading, err = machine.DecodeRecords(r.States[0].Data); err != nil {
			return err
		}
		r.States = r.States[1:]
	}
	counts := w.counts()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err = errors.Join(s.depot.file(r.States), s.depot.file(r.Twins))
	s.depot.addFirst(leading)
	s.depot.add(r.States, r.Twins)
	delete(s.lent, id)
	s.elsewhere, s.absorbing = s.elsewhere.plus(r.Account), nil
	s.takeAccounts(w, counts)
	return err
}
