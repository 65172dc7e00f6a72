package concolic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/engine"
)

// Limits on one task, so that the starter soon hears of what is new.
const (
	batchTime     = 500 * time.Millisecond
	mostStepBytes = 16 << 20
)

// A remoteWorker keeps its workers from task to task, with the code that they have compiled.
type remoteWorker struct {
	program *guest.Program
	local   engine.Options

	mutex   sync.Mutex
	setting setting // that of the idle workers
	idle    []*worker
}

// NewHandler returns a worker's side of an Engine that has a cluster. The program must be loaded
// as the Engine's was. Of the options it uses Memory and Solver.
func NewHandler(program *guest.Program, local engine.Options) cluster.Handler {
	return (&remoteWorker{program: program, local: local}).assist
}

func (a *remoteWorker) assist(ctx context.Context, data []byte) ([]byte, error) {
	var t task
	if err := taskLabel.Unpack(data, &t); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("a bad task: %w", err)
	}
	w, err := a.hire(ctx, t.Setting)
	if err != nil {
		return nil, err
	}
	r, err := w.assist(ctx, &t)
	if err != nil {
		return nil, err
	}
	a.release(w, t.Setting)
	return replyLabel.Pack(r), nil
}

func (t *task) check() error {
	switch {
	case t.Round < 0 || t.Round > lastRound || t.Setting.TimePerInput <= 0 || t.Setting.MaxSize <= 0:
		return errors.New("a number is out of range")
	case len(t.Batch.Entries) == 0 || slices.ContainsFunc(t.Batch.Entries, func(r entryRecord) bool { return !following.takes(r.Class) }):
		return errors.New("there is no input to follow")
	}
	return t.Batch.check(t.Setting.MaxSize, false)
}

func (a *remoteWorker) takeIdle(s setting) *worker {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.idle) == 0 || !reflect.DeepEqual(s, a.setting) {
		return nil
	}
	w := a.idle[0]
	a.idle = slices.Delete(a.idle, 0, 1)
	return w
}

func (a *remoteWorker) release(w *worker, s setting) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !reflect.DeepEqual(s, a.setting) {
		a.setting, a.idle = s, nil
	}
	a.idle = append(a.idle, w)
}

// hire returns a worker that has an Engine to itself.
func (a *remoteWorker) hire(ctx context.Context, s setting) (*worker, error) {
	if w := a.takeIdle(s); w != nil {
		return w, nil
	}
	e, err := newEngine(a.program, s.File, Options{
		Jobs: 1, Seed: s.Seed, TimePerInput: s.TimePerInput, Size: s.Size, MaxSize: s.MaxSize, Memory: a.local.Memory, Solver: a.local.Solver,
	})
	if err != nil {
		return nil, err
	}
	if e.examiner, err = engine.NewGuide(a.program, s.Destinations); err != nil {
		return nil, err
	}
	e.assists = true
	start := e.boot(ctx)
	if start == nil {
		return nil, cmp.Or(ctx.Err(), errors.New("the program never reads its input here, though it does for the starter"))
	}
	return newWorker(ctx, e, 0, start), nil
}

// forget leaves nothing of an earlier task that could hide a find: its reply may have been lost.
func (w *worker) forget() {
	w.queue, w.statistics, w.finds = newQueue(false, mostStepBytes), newStatistics(), nil
	w.coverage, w.attempts, w.constants = coverage{}, attempts{}, constants{}
	clear(w.tried)
}

func (w *worker) assist(ctx context.Context, t *task) (*reply, error) {
	// An external solver's process ends with its context.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w.forget()
	w.ctx, w.round = ctx, t.Round
	w.follower.connectSolver()
	if err := w.learn(t.Knowledge); err != nil {
		return nil, fmt.Errorf("a bad task: %w", err)
	}
	attempted, constants := maps.Clone(w.attempts.records), len(w.constants.found)

	r, began := new(reply), time.Now()
	entries, lineages := t.Batch.entries(t.Batch.storeIn(&w.spill), nil)
	for _, e := range entries {
		if r.Work = append(r.Work, w.handle(e)); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if time.Since(began) > batchTime || w.queue.optionalBytes > mostStepBytes/2 {
			break
		}
	}

	var l lister
	for _, line := range lineages {
		l.lineages.of(line)
	}
	steps := slices.Concat(w.queue.byClass[stepping], w.queue.byClass[descendant])
	slices.SortFunc(steps, func(x, y *entry) int { return cmp.Compare(x.serial, y.serial) })
	for _, step := range steps {
		l.add(step)
	}
	var err error
	r.Steps, err = l.listWhole(&w.spill)
	r.Finds, r.Tally = w.finds, w.statistics.total()
	r.Knowledge = knowledge{Attempts: w.attempts.changes(attempted), Constants: w.constants.since(constants)}
	return r, err
}
