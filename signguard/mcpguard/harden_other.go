//go:build !unix

package mcpguard

func harden() error { return nil }
