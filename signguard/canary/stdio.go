package canary

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/signsafe/signsafe/configsafe"
)

// A launch says how to start the server.
type launch struct {
	command, env []string
	dir          string
}

// A child is a server that the canary has started.
type child struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stderr  *stream
	tap     *tap
	out     chan []byte
	replies chan arrival
	ended   chan struct{}
}

type arrival struct {
	message
	line []byte
}

const grace = time.Second

func start(l launch, unlock configsafe.Secret, t *tap) (*child, error) {
	c := &child{
		cmd: exec.Command(l.command[0], l.command[1:]...), stderr: t.stream(logging, "standard error"), tap: t,
		out: make(chan []byte, 64), replies: make(chan arrival, 64), ended: make(chan struct{}),
	}
	stdout, sink := io.Pipe()
	c.cmd.Env, c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = l.env, l.dir, sink, c.stderr, grace
	isolate(c.cmd)
	if !unlock.IsZero() {
		pipe, err := pipeOf(unlock)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		c.cmd.ExtraFiles = []*os.File{pipe}
		c.cmd.Env = append(c.cmd.Environ(), "SIGNGUARD_KEY_UNLOCK=fd:3")
	}
	var err error
	if c.stdin, err = c.cmd.StdinPipe(); err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		// The outer error has the command's name, which may be a secret in the wrong place.
		return nil, fmt.Errorf("the command after -- can't be started: %w", errors.Join(errors.Unwrap(err)))
	}
	go func() {
		_ = c.cmd.Wait() // how it ends is not judged
		_ = sink.Close()
	}()
	go c.read(stdout)
	go c.write()
	return c, nil
}

// pipeOf returns a pipe from which a secret can be read once.
func pipeOf(secret configsafe.Secret) (*os.File, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer in.Close()
		_, _ = in.WriteString(secret.Reveal()) // a server that ends without it is reported as such
	}()
	return out, nil
}

func (c *child) read(stdout io.Reader) {
	defer close(c.ended)
	noise, reader := c.tap.stream(unasked, "standard output"), bufio.NewReaderSize(stdout, 64<<10)
	for {
		line, err := readLine(reader)
		switch m, ok := parseMessage(line); {
		case !ok:
			_, _ = noise.Write(line)
		case m.Method != "":
			c.tap.add(unasked, "a notification or request from the server", line)
			if answer := m.declined(); answer != nil {
				c.post(answer)
			}
		default:
			select {
			case c.replies <- arrival{m, line}:
			default:
				c.tap.add(unasked, "an answer to no request", line)
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine returns a line, or a little more than maxMessage bytes of a longer one.
func readLine(r *bufio.Reader) (line []byte, _ error) {
	for {
		chunk, err := r.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, chunk...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (c *child) write() {
	for {
		select {
		case data := <-c.out:
			if data == nil {
				_ = c.stdin.Close()
			}
			_, _ = c.stdin.Write(data) // a server that doesn't read doesn't answer either
		case <-c.ended:
			return
		}
	}
}

func (c *child) post(body []byte) {
	select {
	case c.out <- slices.Concat(body, []byte("\n")):
	default:
	}
}

// exchange follows a loose message with a ping. If that is answered, the message was ignored or will be answered soon.
func (c *child) exchange(ctx context.Context, q request) (p reply, _ error) {
	if c.post(q.body); q.id == "" {
		return p, nil
	}
	barrier := fmt.Appendf(nil, `"after-%s"`, q.id)
	if q.loose {
		c.post(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"ping"}`, barrier))
	}
	var lull <-chan time.Time
	for answered, passed := false, !q.loose; !answered || !passed; {
		select {
		case a := <-c.replies:
			c.tap.add(answers, "the answer to "+q.label, a.line)
			if bytes.Equal(a.ID, barrier) {
				passed, lull = true, time.After(q.linger)
			} else if !answered && a.answers(q.id) {
				p.message, answered = a.message, true
			}
		case <-lull:
			return p, nil
		case <-c.ended:
			if len(c.replies) == 0 {
				return p, errEnded
			}
		case <-ctx.Done():
			return p, ctx.Err()
		}
	}
	return p, nil
}

// close ends the server as a client would, and then whatever it has left running.
func (c *child) close() {
	select {
	case c.out <- nil:
	default:
	}
	for _, force := range []bool{false, true} {
		select {
		case <-c.ended:
		case <-time.After(grace):
		}
		terminate(c.cmd.Process, force)
	}
	<-c.ended
	for len(c.replies) > 0 {
		c.tap.add(unasked, "a late answer", (<-c.replies).line)
	}
}
