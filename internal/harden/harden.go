// Package harden makes a process that holds a key harder to read.
package harden

import "fmt"

// Process turns core dumps off on Unix. On Linux it also keeps other processes of the same user from attaching to
// this one, and from reading its memory, environment and open files.
func Process() error {
	err := harden()
	if err != nil {
		return fmt.Errorf("harden the process: %w", err)
	}
	return nil
}
