// Package pgtest starts a real, throwaway PostgreSQL server for a test.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Server listens on loopback only, and asks for a password.
type Server struct {
	// Password is that of the user "signsafe".
	Password string

	t         testing.TB
	bin, dir  string
	port      int
	exited    chan struct{} // nil while the server is stopped
	databases atomic.Int64
}

// Start returns a running server, which is removed when the test ends. Without
// PostgreSQL the test is left out with a notice, or fails if
// SIGNSAFE_REQUIRE_POSTGRES is 1.
func Start(t testing.TB) *Server {
	t.Helper()
	s := launch(t)
	t.Cleanup(s.remove)
	return s
}

// launch returns a running server, which the caller must remove. If it fails, it leaves nothing behind.
func launch(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: find(), Password: rand.Text()}
	if s.bin == "" {
		leaveOut(t, missing)
	}
	// Not t.TempDir, whose parent the server's user can't enter.
	var err error
	s.dir, err = os.MkdirTemp("", "signsafe-postgres")
	s.check(err)
	defer func() {
		if s.exited == nil {
			s.remove()
		}
	}()
	passwordFile := filepath.Join(s.dir, "password")
	s.check(os.WriteFile(passwordFile, []byte(s.Password), 0o600))
	s.check(handOver(s.dir, passwordFile))
	s.run("initdb", "--no-sync", "--username=signsafe", "--pwfile="+passwordFile, "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C")
	s.onFreePort(func(port int) error {
		s.port = port
		return s.start()
	})
	return s
}

// onFreePort tries start on up to three ports, since another process may take one first.
func (s *Server) onFreePort(start func(port int) error) {
	for attempt := 1; ; attempt++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		port := listener.Addr().(*net.TCPAddr).Port
		s.check(listener.Close())
		if err := start(port); err == nil || attempt == 3 {
			s.check(err)
			return
		}
	}
}

func (s *Server) remove() {
	defer os.RemoveAll(s.dir)
	s.Stop()
}

// NewDatabase creates an empty database and returns its URL.
func (s *Server) NewDatabase() string {
	name := fmt.Sprint("test", s.databases.Add(1))
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	s.check(err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	s.check(err)
	return s.url(name)
}

// Stop ends the server as a crash would, with no checkpoint and no goodbye.
func (s *Server) Stop() {
	if s.exited != nil {
		s.run("pg_ctl", "stop", "--mode=immediate", "--no-wait")
		<-s.exited
		s.exited = nil
	}
}

// Restart stops the server if it runs, and starts it on the same data and port.
func (s *Server) Restart() {
	s.Stop()
	s.check(s.start())
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://signsafe:%s@127.0.0.1:%d/%s?sslmode=disable", s.Password, s.port, database)
}

func (s *Server) start() (err error) {
	// A test can crash the server but not the machine, so fsync would only cost it time. A benchmark pays for it.
	_, fsync := s.t.(*testing.B)
	cmd := s.command(filepath.Join(s.bin, "postgres"), "-h", "127.0.0.1", "-p", strconv.Itoa(s.port),
		"-c", "unix_socket_directories=", "-c", fmt.Sprint("fsync=", fsync), "-c", "shared_buffers=128MB",
		"-c", "max_connections=300")
	s.exited, err = s.serve(cmd, s.url("postgres"))
	return err
}

// serve starts a program, and waits until url answers. The channel is closed when the program has ended.
func (s *Server) serve(cmd *exec.Cmd, url string) (chan struct{}, error) {
	log, err := os.Create(filepath.Join(s.dir, filepath.Base(cmd.Path)+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		if conn, err := pgx.Connect(ctx, url); err == nil {
			return exited, conn.Close(ctx)
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ctx.Done():
			_ = cmd.Process.Kill()
		case <-exited:
		}
		text, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("the server did not start:\n%s", text)
	}
}

func (s *Server) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "PGDATA="+filepath.Join(s.dir, "data"), "LC_ALL=C")
	cmd.SysProcAttr = processAttributes()
	return cmd
}

func (s *Server) run(program string, args ...string) {
	if out, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		s.check(fmt.Errorf("%s: %w\n%s", program, err, out))
	}
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatalf("PostgreSQL for the test: %v", err)
	}
}

// find returns the directory of the server's programs, or "".
func find() string {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		candidates = append(candidates, path)
	}
	for i := len(candidates) - 1; i >= 0; i-- {
		if path, err := filepath.EvalSymlinks(candidates[i]); err == nil {
			return filepath.Dir(path)
		}
	}
	return ""
}
