package corpus

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/search/testcase"
)

const (
	queueDir    = "queue"
	entryPrefix = "id:"
	// settling is how long a file must have lain unchanged: afl-fuzz writes its entries in place.
	settling = 200 * time.Millisecond
)

// A Member is our place in the sync directory of an AFL++ campaign.
type Member struct {
	syncDir, name string
	lock          hostfile.Lock
	now           func() time.Time

	known  sync.Map // the digests of what some queue holds
	listed sync.Map // the paths of the entries that Poll has dealt with

	mutex sync.Mutex // held while an entry is written
	next  int
}

// Join makes a member, or takes up where an earlier one of that name stopped. The campaign need not have started.
func Join(syncDir, name string) (*Member, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,24}$`).MatchString(name) { // afl-fuzz's rule for its own members
		return nil, fmt.Errorf("the name %q: write 1 to 24 letters, digits, - or _", name)
	}
	home := filepath.Join(syncDir, name)
	if isFuzzer(syncDir) {
		return nil, fmt.Errorf("%s belongs to one fuzzer; name the directory above it, which afl-fuzz got with -o", syncDir)
	}
	if isFuzzer(home) {
		return nil, fmt.Errorf("%s belongs to an afl-fuzz; choose another name with --name", home)
	}
	if err := os.MkdirAll(filepath.Join(home, queueDir), 0o777); err != nil {
		return nil, err
	}
	// afl-fuzz takes the same lock on its own directory, so neither can join under a name in use.
	lock, err := hostfile.LockDir(home)
	if errors.Is(err, hostfile.ErrLocked) {
		return nil, fmt.Errorf("%s is in use by a running member; choose another name with --name", home)
	} else if err != nil {
		return nil, err
	}
	testcase.RemovePartial(home)
	m := &Member{syncDir: syncDir, name: name, lock: lock, now: time.Now}
	if err := m.resume(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func isFuzzer(dir string) bool { return hostfile.Has(dir, "fuzzer_stats", "fuzzer_setup") }

// resume finds the next number. afl-fuzz counts the entries that it reads and then looks for the entry
// of that number, so a queue with a gap or a stray file would be read twice in part, or no more at all.
func (m *Member) resume() error {
	entries, err := os.ReadDir(m.Queue())
	if err != nil {
		return err
	}
	taken := map[int]bool{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(m.Queue(), entry.Name())
		id, ok := entryNumber(entry.Name())
		if !ok || taken[id] {
			return fmt.Errorf("%s would upset the numbering of the queue; remove it, or choose another name with --name", path)
		}
		taken[id] = true
		if data, err := readFile(path, MaxSize); err == nil {
			m.known.Store(sha1.Sum(data), true)
		}
	}
	for ; m.next < len(taken); m.next++ {
		if !taken[m.next] {
			return fmt.Errorf("%s lacks %s%06d, so afl-fuzz would lose its place; choose another name with --name", m.Queue(), entryPrefix, m.next)
		}
	}
	return nil
}

func entryNumber(name string) (int, bool) {
	rest, ok := strings.CutPrefix(name, entryPrefix)
	digits, _, _ := strings.Cut(rest, ",")
	id, err := strconv.Atoi(digits)
	return id, ok && err == nil
}

// Queue returns the directory that the member writes.
func (m *Member) Queue() string { return filepath.Join(m.syncDir, m.name, queueDir) }

// Close leaves the campaign. The queue stays.
func (m *Member) Close() { m.lock.Close() }

// Add appends an input to the queue, unless the campaign has it already. It is safe for concurrent use.
func (m *Member) Add(data []byte) (added bool, err error) {
	sum := sha1.Sum(data)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, isKnown := m.known.Load(sum); isKnown || len(data) == 0 {
		return false, nil
	}
	if err := publish(m.Queue(), fmt.Sprintf("%s%06d,sha1:%x", entryPrefix, m.next, sum[:4]), data); err != nil {
		return false, err
	}
	m.next++
	m.known.Store(sum, true)
	return true, nil
}

// Poll gives a reader the entries that are new in the queues, its own among them: those of an earlier
// run are a start too, and the caller knows the rest. It returns how many other members there are.
// What cannot be listed is tried again next time, since members come, go and move their queues on restarting.
func (m *Member) Poll(r *Reader) (others int) {
	members, _ := os.ReadDir(m.syncDir)
	for _, member := range members {
		queue := filepath.Join(m.syncDir, member.Name(), queueDir)
		entries, err := os.ReadDir(queue)
		if err != nil || strings.HasPrefix(member.Name(), ".") {
			continue
		}
		if member.Name() != m.name {
			others++
		}
		for _, entry := range entries {
			path := filepath.Join(queue, entry.Name())
			if _, isListed := m.listed.Load(path); !isListed && strings.HasPrefix(entry.Name(), entryPrefix) {
				m.take(r, path)
			}
		}
	}
	return others
}

func (m *Member) take(r *Reader, path string) {
	info, err := os.Stat(path)
	// A time far ahead comes from another host's clock.
	if err != nil || m.now().Sub(info.ModTime()).Abs() < settling {
		return
	}
	m.listed.Store(path, true)
	r.offer(path, func() ([]byte, error) {
		data, err := readFile(path, r.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			m.listed.Delete(path) // afl-fuzz is replacing it with a trimmed one
			return nil, nil
		}
		if err == nil {
			m.known.Store(sha1.Sum(data), true)
		}
		return data, err
	})
}
