package natsqueue

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/binexec/binexec/search/cluster"
)

// Subjects that all campaigns share.
const (
	newsSubject  = "binexec.news"  // starters say that they are alive
	helloSubject = "binexec.hello" // a new worker asks for the news
)

// A campaign's stream has two consumers.
const (
	tasks   = "tasks"
	replies = "replies"
)

// Headers.
const (
	taskHeader   = "Binexec-Task"
	objectHeader = "Binexec-Object" // the body is in the object store, under this name
	failedHeader = "Binexec-Failed" // the body is the text of an error
)

const (
	// mostDeliveries is how many workers may die of a task.
	mostDeliveries = 5
	// mostAge is how long the server keeps a message or an object that nobody removes.
	mostAge = 24 * time.Hour
	// mostFileSize bounds what a worker is sent of one file.
	mostFileSize = 1 << 30
)

// A pace holds the periods of the protocol, so that tests can shorten them.
type pace struct {
	beat      time.Duration // of news, of signs of progress, and of requests for work
	ackWait   time.Duration // a task with no sign of progress is delivered again
	stall     time.Duration // tasks that nobody has taken or answered are lost
	silence   time.Duration // a starter with no news is dead
	abandoned time.Duration // its stream may be removed
	patience  time.Duration // an error on a sound connection is there to stay
}

func usualPace() pace {
	return pace{beat: time.Second, ackWait: 8 * time.Second, stall: 10 * time.Second, silence: 20 * time.Second, abandoned: time.Minute, patience: time.Minute}
}

// A name identifies a campaign.
type name string

const (
	nameSize     = 12
	streamPrefix = "BINEXEC_"
	bucketPrefix = "OBJ_" // JetStream's own, for the stream behind an object store
)

func newName() name {
	random := make([]byte, nameSize/2)
	rand.Read(random)
	return name(hex.EncodeToString(random))
}

func (n name) isValid() bool {
	return len(n) == nameSize && strings.Trim(string(n), "0123456789abcdef") == ""
}

// stream is also the name of the object store.
func (n name) stream() string { return streamPrefix + string(n) }

func (n name) subject(last string) string { return "binexec." + string(n) + "." + last }

func (n name) questions() string { return n.subject("questions") }

// news is in JSON, and keeps its first fields for ever, so that any build can tell that it is not meant.
type news struct {
	Name  name   `json:"name"`
	Build string `json:"build"`
	Title string `json:"title"`
	Ended bool   `json:"ended"`
	// Withdrawn is the last of the tasks that are no longer wanted.
	Withdrawn cluster.ID `json:"withdrawn"`
}

type digest [sha256.Size]byte

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func idText(id cluster.ID) string { return strconv.FormatUint(uint64(id), 10) }
