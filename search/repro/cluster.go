package repro

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint/codec"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/techniques"
)

const (
	taskLabel    codec.Label = "task of repro, format 1"
	settingLabel codec.Label = "stage of repro, format 1"
)

// A task is one of explore, in its setting.
type task struct{ Setting, Search []byte }

// A setting is what a worker must know of a stage, having no core.
type setting struct {
	Recipe recipe
	Death  death
}

// A death is what a crash's target is made from.
type death struct {
	Text   string
	Signal int
	Frames []world.Frame
}

func (d death) target(program *guest.Program) (*target.Target, error) {
	if d.Signal < 1 || d.Signal > world.MaxSignal {
		return nil, fmt.Errorf("there is no signal %d", d.Signal)
	}
	return target.FromCrash(program, d.Text, d.Signal, d.Frames)
}

// A stageCluster adds the setting of one stage to each task.
type stageCluster struct {
	cluster.Cluster
	setting []byte
}

// Submit implements cluster.Cluster.
func (c stageCluster) Submit(ctx context.Context, search []byte) (cluster.ID, error) {
	return c.Cluster.Submit(ctx, taskLabel.Pack(task{c.setting, search}))
}

// An assistant keeps the latest setting ready, since a stage has many tasks.
type assistant struct {
	program *guest.Program

	mutex   sync.Mutex
	setting []byte
	shaped  *guest.Program
	crash   *target.Target
}

// NewHandler returns a worker's side of a Search that has a cluster. The program must be loaded
// as the Crash's was. Of the options it uses Memory and Solver.
func NewHandler(program *guest.Program, local engine.Options) cluster.Handler {
	a := &assistant{program: program}
	return func(ctx context.Context, data []byte) ([]byte, error) {
		var t task
		if err := taskLabel.Unpack(data, &t); err != nil {
			return nil, err
		}
		shaped, crash, err := a.prepare(t.Setting)
		if err != nil {
			return nil, err
		}
		return techniques.RunTask(ctx, shaped, engine.Options{Crash: crash, Memory: local.Memory, Solver: local.Solver}, t.Search)
	}
}

func (a *assistant) prepare(data []byte) (*guest.Program, *target.Target, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.shaped != nil && bytes.Equal(data, a.setting) {
		return a.shaped, a.crash, nil
	}
	var s setting
	if err := settingLabel.Unpack(data, &s); err != nil {
		return nil, nil, err
	}
	shape, err := s.Recipe.shape(a.program.Shape())
	if err != nil {
		return nil, nil, fmt.Errorf("the task's shape: %w", err)
	}
	crash, err := s.Death.target(a.program)
	if err != nil {
		return nil, nil, fmt.Errorf("the task's crash: %w", err)
	}
	a.setting, a.shaped, a.crash = data, a.program.WithShape(shape), crash
	return a.shaped, a.crash, nil
}
