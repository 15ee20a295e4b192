// Package svm runs Agave's runtime, from the npm package litesvm, in a child
// process. It stores accounts and executes transactions. It checks neither
// signatures nor blockhashes, and knows nothing of blocks.
package svm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// An Account is an account's state.
type Account struct {
	Lamports   uint64 `json:"lamports,string"`
	Owner      []byte `json:"owner"`
	Data       []byte `json:"data"`
	Executable bool   `json:"executable"`
}

// An Entry is an account with its address.
type Entry struct {
	Address []byte  `json:"address"`
	Account Account `json:"account"`
}

// A Call is an inner instruction. Program and Accounts index the transaction's keys.
type Call struct {
	Program     int
	Accounts    []byte
	Data        []byte
	StackHeight int
}

// An Outcome is what a transaction did.
type Outcome struct {
	Err           any    // as a node would send it; nil on success
	Fee           uint64 `json:"fee,string"`
	LoadedBytes   uint64
	Units         uint64
	Logs          []string
	ReturnProgram []byte
	ReturnData    []byte
	Inner         [][]Call // by top-level instruction
	Written       []Entry  // of a simulation that succeeded
}

// A VM is a running child process. It is safe for concurrent use.
type VM struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	replies *json.Decoder
	stderr  bytes.Buffer // read only once cmd has been waited for
	stopped error

	getting sync.Mutex        // keeps code in the order in which the runtime sent it
	code    map[string][]byte // what it last sent of each program, by address
}

// Start installs the runtime if need be, and starts it. ctx bounds the start only.
func Start(ctx context.Context) (*VM, error) {
	node, err := findNode(ctx)
	if err != nil {
		return nil, err
	}
	path, err := install(ctx)
	if err != nil {
		return nil, err
	}
	vm := &VM{cmd: exec.Command(node, path), code: map[string][]byte{}}
	// The runtime opens no connection, and reading certificates would double the time that it takes to start.
	vm.cmd.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS=")
	vm.cmd.Dir = filepath.Dir(path)
	vm.cmd.Stderr = &vm.stderr
	if vm.stdin, err = vm.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := vm.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	vm.replies = json.NewDecoder(stdout)
	if err := vm.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start node: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = vm.cmd.Process.Kill() })()
	if _, err := vm.Rent(0); err != nil {
		vm.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w\nto install it again, delete %s", err, vm.cmd.Dir)
	}
	return vm, nil
}

// Close ends the process and waits for it. Later calls fail.
func (vm *VM) Close() {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if vm.stopped == nil {
		vm.stop()
		vm.stopped = errors.New("the chain is closed")
	}
}

func (vm *VM) stop() {
	_ = vm.cmd.Process.Kill() // its state is in memory only
	_ = vm.cmd.Wait()
}

func call[T any](vm *VM, op string, args any) (T, error) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	var reply struct {
		Result T
		Error  string
	}
	if vm.stopped != nil {
		return reply.Result, vm.stopped
	}
	err := json.NewEncoder(vm.stdin).Encode(map[string]any{"op": op, "args": args})
	if err == nil {
		err = vm.replies.Decode(&reply)
	}
	if err != nil {
		vm.stop()
		vm.stopped = fmt.Errorf("the runtime stopped during %s: %w\n%s", op, err, vm.stderr.Bytes())
		return reply.Result, vm.stopped
	}
	if reply.Error != "" {
		return reply.Result, fmt.Errorf("runtime %s: %s", op, reply.Error)
	}
	return reply.Result, nil
}

// Get returns an account for each address, nil where there is none.
func (vm *VM) Get(addresses [][]byte) ([]*Account, error) {
	type reply struct {
		Account
		SameCode bool // the data is left out, because it is what was last sent of this program
	}
	vm.getting.Lock()
	defer vm.getting.Unlock()
	replies, err := call[[]*reply](vm, "get", append([][]byte{}, addresses...))
	if err != nil {
		return nil, err
	}
	accounts := make([]*Account, len(replies))
	for i, r := range replies {
		if r == nil {
			continue
		}
		address := string(addresses[i])
		if r.SameCode {
			r.Data = bytes.Clone(vm.code[address])
		} else if r.Executable {
			vm.code[address] = bytes.Clone(r.Data)
		}
		accounts[i] = &r.Account
	}
	return accounts, nil
}

// Set overwrites an account. Zero lamports delete it.
func (vm *VM) Set(e Entry) error {
	_, err := call[any](vm, "set", e)
	return err
}

// Find returns the addresses of program's accounts that hold match at offset.
func (vm *VM) Find(program []byte, offset int, match []byte) ([][]byte, error) {
	return call[[][]byte](vm, "find", map[string]any{"program": program, "offset": offset, "match": match})
}

// Deploy installs a program.
func (vm *VM) Deploy(address, elf []byte) error {
	_, err := call[any](vm, "deploy", map[string]any{"address": address, "elf": elf})
	return err
}

// Rent returns the rent-exempt minimum for size bytes of data.
func (vm *VM) Rent(size uint64) (uint64, error) {
	n, err := call[json.Number](vm, "rent", size)
	if err != nil {
		return 0, err
	}
	rent, err := n.Int64()
	return uint64(rent), err
}

// SetClock moves the Clock sysvar.
func (vm *VM) SetClock(slot, epoch uint64, unixTime int64) error {
	_, err := call[any](vm, "clock", map[string]any{"slot": slot, "epoch": epoch, "time": unixTime})
	return err
}

// Simulate runs a transaction and keeps nothing.
func (vm *VM) Simulate(tx []byte) (Outcome, error) { return call[Outcome](vm, "simulate", tx) }

// Execute runs a transaction and keeps its effects, or just its fee if it fails.
func (vm *VM) Execute(tx []byte) (Outcome, error) { return call[Outcome](vm, "execute", tx) }
