// Package loopback tells which host names stay on this machine.
package loopback

import (
	"net/netip"
	"path/filepath"
	"strings"
)

// IsHost reports whether host, which has no port or brackets, is localhost or a loopback address.
// It resolves no name.
func IsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	if err == nil {
		return address.IsLoopback()
	}
	// Equal lengths rule out the Unicode letters that fold to ASCII ones.
	return len(host) == len("localhost") && strings.EqualFold(host, "localhost")
}

// SocketPath returns the path of an address that names a Unix socket: an absolute path, or any path after "unix:".
func SocketPath(address string) (path string, isSocket bool) {
	for _, scheme := range []string{"unix://", "unix:"} {
		if path, found := strings.CutPrefix(address, scheme); found {
			return path, true
		}
	}
	return address, filepath.IsAbs(address)
}
