package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

// A client is the caller's handle on one supervisor.
type client struct {
	cmd                 *exec.Cmd
	requests, responses *os.File
	encoder             *gob.Encoder
	decoder             *gob.Decoder
	stderr              bytes.Buffer
	stopOnce            sync.Once

	writable []string
	lent     []lentDir
}

func startClient(config setup, writable []string) (*client, error) {
	var lent []lentDir
	var trees []*os.File
	defer func() { closeAll(trees) }()
	if config.Isolated {
		for _, name := range writable {
			dir, tree, err := prepareWritable(name)
			if err != nil {
				return nil, fmt.Errorf("--writable %s: %w", name, err)
			}
			shown := writableDir{Path: dir.path}
			if tree != nil {
				shown.TreeFD = firstTreeFD + len(trees)
				trees, lent = append(trees, tree), append(lent, dir)
			}
			config.Writable = append(config.Writable, shown)
		}
	}

	c, err := spawnSupervisor(&config, trees)
	if err != nil {
		return nil, err
	}
	c.writable, c.lent = slices.Clone(writable), lent
	resp, err := c.call(config)
	if err == nil {
		err = resp.err()
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// spawnSupervisor starts a process that has the right to mount, and completes config to suit it.
func spawnSupervisor(config *setup, trees []*os.File) (*client, error) {
	uid, gid := world.HostIdentity()
	config.UID, config.GID = int(uid), int(gid)
	if !config.Isolated {
		config.TempDir = os.TempDir()
		return spawn(new(syscall.SysProcAttr), nil)
	}

	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS}
	if os.Geteuid() == 0 {
		c, err := spawn(attr, trees)
		if !errors.Is(err, syscall.EPERM) {
			return c, err
		}
		// Root in a container lacks CAP_SYS_ADMIN, but may have it in a user namespace.
		attr.UidMappings, attr.GidMappings = sameIDs("/proc/self/uid_map"), sameIDs("/proc/self/gid_map")
		attr.GidMappingsEnableSetgroups = true
	} else {
		attr.UidMappings, attr.GidMappings = oneID(0, uid), oneID(0, gid)
		config.UID, config.GID = 0, 0
	}
	attr.Cloneflags |= syscall.CLONE_NEWUSER
	return spawn(attr, trees)
}

func oneID(inside, outside uint32) []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{{ContainerID: int(inside), HostID: int(outside), Size: 1}}
}

// sameIDs returns a mapping under which every ID of this process's namespace keeps its number.
func sameIDs(mapFile string) []syscall.SysProcIDMap {
	text, _ := os.ReadFile(mapFile) // without it, the supervisor fails to start and says why
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

func spawn(attr *syscall.SysProcAttr, trees []*os.File) (*client, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	responses, theirResponses, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, err
	}
	defer theirResponses.Close()

	c := &client{requests: requests, responses: responses, encoder: gob.NewEncoder(requests), decoder: gob.NewDecoder(responses)}
	attr.Setsid = true // away from the user's terminal and its signals
	c.cmd = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{supervisorName}, Dir: "/",
		Env:        []string{supervisorEnv + "=1", "GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"},
		ExtraFiles: append([]*os.File{theirRequests, theirResponses}, trees...),
		Stderr:     &c.stderr, SysProcAttr: attr,
	}
	if err := c.cmd.Start(); err != nil {
		closeAll([]*os.File{requests, responses})
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && attr.Cloneflags != 0 && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("creating namespaces: %w", pathErr.Err)
		}
		return nil, fmt.Errorf("starting the supervisor: %w", err)
	}
	return c, nil
}

func (c *client) call(message any) (resp response, err error) {
	if err = c.encoder.Encode(message); err == nil {
		err = c.decoder.Decode(&resp)
	}
	if err != nil {
		c.stop()
		lastWords, _, _ := strings.Cut(c.stderr.String(), "\n")
		return resp, fmt.Errorf("the sandbox's supervisor ended early (%v) %s", c.cmd.ProcessState, lastWords)
	}
	return resp, nil
}

// hangUp makes the supervisor kill its guest and end, just as this process's death would.
func (c *client) hangUp() { c.requests.Close() }

// stop returns once the supervisor and its guest are gone.
func (c *client) stop() {
	c.stopOnce.Do(func() {
		c.hangUp()
		c.responses.Close()
		_ = c.cmd.Wait() // call reports a status that matters
		for _, dir := range c.lent {
			dir.clearSetID()
		}
	})
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
