package edge

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// socketMode lets the socket's group connect, since the caller should run as another user. It still needs a credential.
const socketMode = 0o660

// openSocket listens on a Unix socket, and takes the place of one that a dead server left behind.
func (l Listener) openSocket(path string) (net.Listener, string, error) {
	switch {
	case !filepath.IsAbs(path):
		return nil, "", errors.New("a Unix socket needs an absolute path, such as unix:/run/signguard/socket")
	case l.hasTLS():
		return nil, "", errors.New("a Unix socket takes no TLS; leave the certificate and its key out")
	}
	err := removeStaleSocket(path)
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, "", err
	}
	err = os.Chmod(path, socketMode)
	if err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, "unix:" + path, nil
}

// removeStaleSocket never removes a file of another kind, nor a socket that answers.
func removeStaleSocket(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return fmt.Errorf("%s exists, and is not a socket; choose another path", path)
	}
	connection, err := net.DialTimeout("unix", path, time.Second)
	switch {
	case err == nil:
		_ = connection.Close()
		return fmt.Errorf("another server listens on %s; stop it, or choose another path", path)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s is another user's socket; choose another path", path)
	}
	return os.Remove(path)
}
