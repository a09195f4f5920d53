package ansible

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// pipes carry a program's output to readers. Each end is blocking for the program, as Ansible demands.
type pipes struct {
	readEnds, writeEnds []*os.File
	readers             sync.WaitGroup
	ended               atomic.Bool
	err                 error
}

func (p *pipes) open(read func(io.Reader)) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		p.err = err
		return nil
	}
	p.readEnds, p.writeEnds = append(p.readEnds, r), append(p.writeEnds, w)
	p.readers.Go(func() {
		source := lingering{r, &p.ended}
		if read != nil {
			read(source)
		}
		_, _ = io.Copy(io.Discard, source) // The program must never block on a pipe.
		_ = r.Close()
	})
	return w
}

// drain waits for the readers to take all that the program wrote.
func (p *pipes) drain() {
	p.ended.Store(true)
	for i, w := range p.writeEnds {
		_ = errors.Join(w.Close(), p.readEnds[i].SetReadDeadline(time.Now().Add(lingerTime))) // The reader may be done.
	}
	p.readers.Wait()
}

const lingerTime = 500 * time.Millisecond

// lingering reads a pipe that a daemon, started by a local task, may hold open after the program has ended.
type lingering struct {
	pipe  *os.File
	ended *atomic.Bool
}

func (l lingering) Read(b []byte) (int, error) {
	if l.ended.Load() {
		_ = l.pipe.SetReadDeadline(time.Now().Add(lingerTime)) // Every pipe supports it.
	}
	return l.pipe.Read(b)
}
