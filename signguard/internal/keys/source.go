package keys

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
)

const (
	sourceForms = "credential:NAME, fd:NUMBER, file:/absolute/path or prompt"
	maxSecret   = 16 << 10
	// descriptorTime is how long whoever holds the other end of a pipe may take to close it.
	descriptorTime = 30 * time.Second
)

// ErrOutOfReach is wrapped by the error for a source that this process doesn't have, though a server's may.
var ErrOutOfReach = errors.New("this process doesn't have it")

// A Source is where a passphrase or an age identity comes from. It is never the environment or an argument.
type Source struct {
	kind, name string
	descriptor int
}

// Prompt asks at the process's terminal.
var Prompt = Source{kind: "prompt"}

// ParseSource doesn't repeat the text, which may be the passphrase itself.
func ParseSource(text string) (Source, error) {
	var s Source
	var err error
	s.kind, s.name, _ = strings.Cut(text, ":")
	switch {
	case text == "prompt":
		return Prompt, nil
	case s.kind == "credential" && filepath.IsLocal(s.name) && filepath.Base(s.name) == s.name:
		return s, nil
	case s.kind == "file":
		s.name, err = safefile.Abs(s.name)
		return s, err
	case s.kind == "fd":
		s.descriptor, err = strconv.Atoi(s.name)
		if err == nil && (s.descriptor == 0 || s.descriptor > 2) {
			return s, nil
		}
	}
	return Source{}, errors.New("it must be " + sourceForms)
}

func (s Source) String() string { return strings.TrimSuffix(s.kind+":"+s.name, ":") }

// ServesOnce reports a source that can't be read again by each process that needs it.
func (s Source) ServesOnce() bool { return s == Prompt || s.kind == "fd" }

// Read returns the secret without its last line end. question is for a prompt, and nil for environ is the process's.
func (s Source) Read(ctx context.Context, environ []string, question string) (configsafe.Secret, error) {
	var data []byte
	var err error
	switch s.kind {
	case "prompt":
		data, err = ask(ctx, question)
	case "fd":
		data, err = readDescriptor(ctx, s.descriptor)
	case "credential":
		data, err = readCredential(environ, s.name)
	default:
		data, err = safefile.Read(s.name, maxSecret, safefile.Private)
	}
	defer clear(data)
	if errors.Is(err, fs.ErrPermission) {
		return configsafe.Secret{}, fmt.Errorf("%w: %w", ErrOutOfReach, err)
	}
	if err != nil {
		return configsafe.Secret{}, err
	}
	text, err := textfile.Decode(data)
	text = strings.TrimRight(text, "\r\n")
	if err != nil || text == "" {
		return configsafe.Secret{}, errors.New("it is empty, or is not text")
	}
	return configsafe.NewSecret(text), nil
}

// ReadNew is Read for a passphrase that is being chosen, which a prompt asks for twice.
func (s Source) ReadNew(ctx context.Context, environ []string) (configsafe.Secret, error) {
	secret, err := s.Read(ctx, environ, "New passphrase:")
	if err != nil || s != Prompt {
		return secret, err
	}
	again, err := s.Read(ctx, environ, "The same again:")
	if err == nil && again.Reveal() != secret.Reveal() {
		err = errors.New("the two passphrases differ")
	}
	return secret, err
}

func readCredential(environ []string, name string) ([]byte, error) {
	if environ == nil {
		environ = os.Environ()
	}
	for _, pair := range slices.Backward(environ) {
		dir, found := strings.CutPrefix(pair, "CREDENTIALS_DIRECTORY=")
		if found && dir != "" {
			return safefile.Read(filepath.Join(dir, name), maxSecret, safefile.Private)
		}
	}
	return nil, fmt.Errorf("%w: systemd passes a credential to a unit that has LoadCredentialEncrypted=", ErrOutOfReach)
}

// readDescriptor reads an inherited descriptor to its end, and closes it so that no child inherits it.
func readDescriptor(ctx context.Context, number int) ([]byte, error) {
	if !isInherited(number) {
		return nil, fmt.Errorf("%w: start the program with descriptor %d open, as in %[2]d< FILE",
			ErrOutOfReach, number)
	}
	file := os.NewFile(uintptr(number), "the descriptor")
	ctx, cancel := context.WithTimeoutCause(ctx, descriptorTime, errors.New("the descriptor's writer never closed it"))
	defer cancel()
	data, err := until(ctx, func() ([]byte, error) {
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, maxSecret+1))
	})
	if len(data) > maxSecret {
		return nil, fmt.Errorf("the descriptor holds more than %d KiB", maxSecret>>10)
	}
	return data, err
}

// ask uses the terminal itself, since standard input and output may carry a protocol.
func ask(ctx context.Context, question string) ([]byte, error) {
	in, inErr := os.OpenFile(terminalIn, os.O_RDWR, 0)
	out, outErr := os.OpenFile(terminalOut, os.O_WRONLY, 0)
	defer in.Close()
	defer out.Close()
	if inErr != nil || outErr != nil {
		return nil, fmt.Errorf("%w: there is no terminal to ask at", ErrOutOfReach)
	}
	terminal := int(in.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(terminal, state) }() // the echo comes back after an interrupt too
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	fmt.Fprint(out, question+" ")
	defer fmt.Fprintln(out)
	return until(ctx, func() ([]byte, error) { return term.ReadPassword(terminal) })
}

// until leaves a read that can't be interrupted behind, if ctx ends first.
func until(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
