package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A workload is a command of Debian's that takes some tenths of a second, in a directory with the file "text".
type workload struct {
	argv      []string
	isHeldOut bool // of the tuning
}

// workloads were fixed before anything was measured. Do not add or drop one for its result.
func workloads() []workload {
	tuned := func(argv ...string) workload { return workload{argv: argv} }
	heldOut := func(argv ...string) workload { return workload{argv, true} }
	texts := func(count int) []string { return slices.Repeat([]string{"text"}, count) }
	return []workload{
		tuned("gzip", "-c", "text"),
		tuned("bzip2", "-c", "text"),
		heldOut("xz", "-T1", "-1", "-c", "text"),
		tuned(append([]string{"sha256sum"}, texts(10)...)...),
		tuned(append([]string{"sed", "-E", "s/e[a-h]+t/X/g"}, texts(5)...)...),
		heldOut(append([]string{"grep", "-cE", "(ta|oin)[a-h]+(s|r) [^e]"}, texts(10)...)...),
		tuned(append([]string{"sort", "--parallel=1"}, texts(3)...)...),
		tuned("bc", "-lq", "pi.bc"),
		tuned("mawk", `{for(i=1;i<=NF;i++)n[$i]+=length($i)}END{for(j=0;j<3000000;j++)s+=j%7*1.5;print length(n),s}`, "text"),
		tuned("python3", "-S", "-c", "d={}\nfor l in open('text'):\n for w in l.split(): d[w]=d.get(w,0)+len(w)\nprint(len(d),sum(i*i%7 for i in range(3000000)))"),
		heldOut("perl", "-ne", `$n{lc $_}++ for /\w+/g; END{print scalar(keys %n),"\n"}`, "text"),
		heldOut("sqlite3", ":memory:", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<500000) SELECT count(DISTINCT i*i%100003) FROM n"),
	}
}

// writeInputs makes 6 MB of lines of invented words, some of them far more common than others.
func writeInputs(dir string) error {
	const letters, size, vocabulary = "etaoinshrdlucmfw", 6_000_000, 20_000
	random, words := rand.New(rand.NewPCG(1, 1)), make([][]byte, vocabulary)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] = append(words[i], letters[random.IntN(len(letters))])
		}
	}
	var text []byte
	for len(text) < size {
		for range 3 + random.IntN(10) {
			text = append(append(text, words[int(vocabulary*math.Pow(random.Float64(), 3))]...), ' ')
		}
		text[len(text)-1] = '\n'
	}
	if err := os.WriteFile(filepath.Join(dir, "pi.bc"), []byte("scale=1200;4*a(1)\nquit\n"), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "text"), text, 0o644)
}

// time returns the median seconds under each tool, of which the first is native. The tools take turns, so that all meet the same load.
func (w workload) time(ctx context.Context, core rig.Core, dir string, tools []tool) ([]float64, error) {
	const repeats = 3
	var native []byte
	runs := make([][]float64, len(tools))
	for i := range repeats * len(tools) {
		t := tools[i%len(tools)]
		argv := slices.Concat(t.prefix, []string{filepath.Join("/usr/bin", w.argv[0])}, w.argv[1:])
		command, output := exec.CommandContext(ctx, argv[0], argv[1:]...), sha256.New()
		var messages strings.Builder
		command.Dir, command.Env, command.Stdout, command.Stderr = dir, []string{"LC_ALL=C"}, output, &messages
		began := time.Now()
		err := core.Start(command)
		if err == nil {
			err = command.Wait()
		}
		if runs[i%len(tools)] = append(runs[i%len(tools)], time.Since(began).Seconds()); i == 0 {
			native = output.Sum(nil)
		}
		if err == nil && !bytes.Equal(output.Sum(nil), native) {
			err = errors.New("its output is not the native one")
		}
		if err != nil {
			return nil, fmt.Errorf("%s on %s: %w: %s", t.name, w.argv[0], err, &messages)
		}
	}
	medians := make([]float64, len(tools))
	for i := range runs {
		medians[i] = slices.Sorted(slices.Values(runs[i]))[repeats/2]
	}
	return medians, nil
}

// programsTable runs the workloads natively, under qemu-user and under binexec.
func (options) programsTable(ctx context.Context, core rig.Core, r *rig.Rig) ([][]string, error) {
	tools, err := concreteTools(r)
	if err != nil {
		return nil, err
	}
	if err := writeInputs(r.Dir); err != nil {
		return nil, err
	}
	table := [][]string{{"program", "native seconds", "qemu-user, times native", "binexec, times native", "binexec, times qemu-user"}}
	var all, heldOut []figure
	for _, w := range workloads() {
		seconds, err := w.time(ctx, core, r.Dir, tools)
		if err != nil {
			return table, err
		}
		name, ratio := w.argv[0], figure{value: seconds[2] / seconds[1]}
		if all = append(all, ratio); w.isHeldOut {
			name, heldOut = name+" †", append(heldOut, ratio)
		}
		table = append(table, []string{
			name, fmt.Sprintf("%.2f", seconds[0]), figure{value: seconds[1] / seconds[0]}.String(), figure{value: seconds[2] / seconds[0]}.String(), ratio.String(),
		})
	}
	return append(table,
		[]string{"geometric mean", "", "", "", geometricMean(all).String()},
		[]string{"of those with a †", "", "", "", geometricMean(heldOut).String()},
	), nil
}
