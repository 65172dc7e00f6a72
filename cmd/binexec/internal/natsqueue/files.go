package natsqueue

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"syscall"

	"github.com/nats-io/nats.go"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint/codec"
)

const (
	questionLabel codec.Label = "question to a starter, format 1"
	answerLabel   codec.Label = "answer of a starter, format 1"
)

// A question goes from a worker to the starter.
type question struct {
	About    world.Question
	ForSetup bool
	// Upload asks for the data to be put in the object store, since the worker lacks it.
	Upload bool
}

// An answer holds the data, or else names it by its digest.
type answer struct {
	Errno    syscall.Errno
	Data     []byte
	ByDigest bool
	Digest   digest
	Size     int
	Refusal  string
}

// answering returns the starter's handler of questions. Several are answered at once, since one may be an upload.
func (c *Campaign) answering() nats.MsgHandler {
	const mostAtOnce = 16
	busy := make(chan struct{}, mostAtOnce)
	return func(request *nats.Msg) {
		busy <- struct{}{}
		go func() {
			defer func() { <-busy }()
			var q question
			a := answer{Refusal: "the question is damaged"}
			if questionLabel.Unpack(request.Data, &q) == nil {
				a = c.answer(q)
			}
			if c.running.Err() == nil {
				_ = request.Respond(answerLabel.Pack(a)) // the worker asks again
			}
		}()
	}
}

func (c *Campaign) answer(q question) answer {
	found := world.Answer{Data: c.offer.Setup}
	if !q.ForSetup {
		found = c.offer.Files(q.About)
	}
	switch size := len(found.Data); {
	case size > mostFileSize:
		return answer{Refusal: fmt.Sprintf("%s is larger than %d GiB", q.About.Path, mostFileSize>>30)}
	case size == 0, size <= c.queue.mostInline() && !q.About.Topic.IsFile():
		return answer{Errno: found.Errno, Data: found.Data}
	}
	a := answer{ByDigest: true, Digest: sha256.Sum256(found.Data), Size: len(found.Data)}
	if q.Upload {
		if err := c.upload(a.Digest, found.Data); err != nil {
			a.Refusal = err.Error()
		}
	}
	return a
}

func (c *Campaign) upload(d digest, data []byte) error {
	c.uploading.Lock()
	defer c.uploading.Unlock()
	_, err := c.queue.size(c.running, d.String())
	if errors.Is(err, errGone) {
		return c.queue.put(c.running, d.String(), data)
	}
	return err
}

// A fetcher asks a starter for what a worker needs.
type fetcher struct {
	*queue
	cache *Cache
}

// request waits long enough for the starter to upload size bytes.
func (f fetcher) request(ctx context.Context, q question, size int) (a answer, err error) {
	err = f.retry(ctx, size, func(ctx context.Context) error {
		response, err := f.conn.RequestWithContext(ctx, f.name.questions(), questionLabel.Pack(q))
		if err != nil {
			return err
		}
		return answerLabel.Unpack(response.Data, &a)
	})
	if err == nil && a.Refusal != "" {
		err = errors.New(a.Refusal)
	}
	return a, err
}

func (f fetcher) ask(ctx context.Context, q question) (world.Answer, error) {
	a, err := f.request(ctx, q, 0)
	if err != nil || !a.ByDigest {
		return world.Answer{Errno: a.Errno, Data: a.Data}, err
	}
	if data, ok := f.cache.get(a.Digest); ok {
		return world.Answer{Data: data}, nil
	}
	data, err := f.download(ctx, q, a)
	if err == nil && q.About.Topic.IsFile() {
		if err := f.cache.put(a.Digest, data); err != nil {
			f.log("%s is not cached: %v", q.About.Path, err)
		}
	}
	return world.Answer{Data: data}, err
}

func (f fetcher) download(ctx context.Context, q question, a answer) ([]byte, error) {
	const mostUploads = 3 // the server may lose one
	q.Upload = true
	data, err := f.get(ctx, a.Digest.String())
	for i := 0; i < mostUploads && errors.Is(err, errGone); i++ {
		if _, err = f.request(ctx, q, a.Size); err == nil {
			data, err = f.get(ctx, a.Digest.String())
		}
	}
	if err == nil && sha256.Sum256(data) != a.Digest {
		return nil, fmt.Errorf("the server's copy of %s does not have the SHA-256 %s", q.About.Path, a.Digest)
	}
	return data, err
}
