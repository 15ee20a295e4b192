//go:build !unix

package harden

func harden() error { return nil }
