package ledger_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

const turns = 25

// roles are what a child process can do with the ledger that it has opened.
var roles = map[string]func(context.Context, ledger.Store) error{
	"count": func(ctx context.Context, l ledger.Store) (err error) {
		for i := 0; i < turns && err == nil; i++ {
			err = l.Update(ctx, func(tx tx) error { _, err := increment(tx); return err })
		}
		return err
	},
	"hold": func(ctx context.Context, l ledger.Store) error {
		return errors.Join(l.Update(ctx, put("committed", "1")), l.Update(ctx, func(tx tx) error {
			err := tx.Put("uncommitted", []byte("1"))
			fmt.Println("holding")
			_, _ = io.Copy(io.Discard, os.Stdin)
			return err
		}))
	},
}

func TestMain(m *testing.M) {
	role := roles[os.Getenv("SIGNSAFE_LEDGER_ROLE")]
	if role == nil {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	var location string
	_, _ = fmt.Scanf("%q\n", &location)
	store, err := ledger.Open(context.Background(), configsafe.NewSecret(location))
	if err == nil {
		err = errors.Join(role(context.Background(), store), store.Close())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

type child struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// spawn returns a process that opens a ledger as soon as it is told where.
func spawn(t *testing.T, role string) child {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "SIGNSAFE_LEDGER_ROLE="+role)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, errors.Join(err, cmd.Start()))
	c := child{cmd, in, bufio.NewReader(out)}
	c.expect(t, "ready")
	return c
}

func (c child) open(location string) { fmt.Fprintf(c.in, "%q\n", location) }

func (c child) expect(t *testing.T, want string) {
	t.Helper()
	if line, _ := c.out.ReadString('\n'); line != want+"\n" {
		t.Fatalf("the child said %q, want %q", line, want)
	}
}

func (c child) wait(t *testing.T) {
	t.Helper()
	said, _ := io.ReadAll(c.out)
	if err := c.Wait(); err != nil {
		t.Errorf("the child failed: %v: %s", err, said)
	}
}

func TestProcesses(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { shareBetweenProcesses(t, func() string { return newPath(t) }) })
	t.Run("postgres", func(t *testing.T) { shareBetweenProcesses(t, pgtest.Start(t).NewDatabase) })
}

func shareBetweenProcesses(t *testing.T, fresh func() string) {
	location := fresh()
	t.Run("eight create it at once and lose no update", func(t *testing.T) {
		var children [8]child
		for i := range children {
			children[i] = spawn(t, "count")
		}
		for _, c := range children {
			c.open(location)
		}
		for _, c := range children {
			c.wait(t)
		}
		wantValue(t, open(t, location), "counter", strconv.Itoa(len(children)*turns))
	})
	t.Run("one waits for another", func(t *testing.T) { waitsFor(t, open(t, location), open(t, location)) })
	t.Run("a killed holder frees the lock", func(t *testing.T) {
		holder := spawn(t, "hold")
		holder.open(location)
		holder.expect(t, "holding")
		l := open(t, location)
		check(t, holder.Process.Kill())
		_ = holder.Wait()
		check(t, l.Update(t.Context(), put("after", "1")))
		wantValue(t, l, "committed", "1")
		wantValue(t, l, "uncommitted", "")
	})
}
