//go:build unix && !linux

package mcpguard

import "golang.org/x/sys/unix"

func harden() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
