package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const bouncerMissing = "PgBouncer is not installed (no pgbouncer on PATH or in /usr/sbin); " +
	"install it, for example with: apt-get install pgbouncer"

// With round robin, a client's next transaction gets another server connection wherever there is one.
const bouncerConfig = `[databases]
* = host=127.0.0.1 port=%d

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
max_client_conn = 300
`

// Bouncer puts a real PgBouncer in transaction mode before the server, until the test ends. It returns a function
// that turns a database's URL into the one that goes through it. Without PgBouncer the test is treated as by [Start].
func (s *Server) Bouncer() (through func(url string) string) {
	s.t.Helper()
	program := findBouncer()
	if program == "" {
		leaveOut(s.t, bouncerMissing)
	}
	users := filepath.Join(s.dir, "users")
	config := filepath.Join(s.dir, "pgbouncer.ini")
	s.check(os.WriteFile(users, fmt.Appendf(nil, "\"signsafe\" %q\n", s.Password), 0o600))
	s.onFreePort(func(port int) error {
		s.check(os.WriteFile(config, fmt.Appendf(nil, bouncerConfig, s.port, port, users), 0o600))
		s.check(handOver(users, config))
		through = func(url string) string {
			return strings.Replace(url, fmt.Sprintf(":%d/", s.port), fmt.Sprintf(":%d/", port), 1)
		}
		cmd := s.command(program, config)
		exited, err := s.serve(cmd, through(s.url("postgres")))
		if err == nil {
			s.t.Cleanup(func() {
				_ = cmd.Process.Kill()
				<-exited
			})
		}
		return err
	})
	return through
}

func findBouncer() string {
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
