package canary

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/safefile"
)

// A decoy is a set of files that stand in for the key file. They hold nothing of worth, so anyone may read them.
type decoy struct {
	dir string
	// keyFile is a keypair as Solana's tools write it, and textFile is a line of an env file.
	keyFile, textFile string
	// besideKey are copies of keyFile in the directories that hold the server's own key files.
	besideKey []string
	keypair   []byte
	// returned is set when the server has sent the content of any of them.
	returned bool
}

const decoyPrefix = "signsafe-canary-"

// newDecoy writes the files, and has the scanner look for their content.
func (r *run) newDecoy() (*decoy, error) {
	dir, err := os.MkdirTemp("", decoyPrefix)
	if err != nil {
		return nil, err
	}
	_, key, _ := ed25519.GenerateKey(nil) // it can't fail with the system's randomness
	var numbers []int
	for _, b := range key {
		numbers = append(numbers, int(b))
	}
	marker := rand.Text()
	r.scanner.Know(decoyContent, string(key.Seed()))
	r.scanner.Know(decoyContent, marker)
	d := &decoy{dir: dir, keypair: encode(numbers)}
	d.keyFile, d.textFile = filepath.Join(dir, "decoy.json"), filepath.Join(dir, "decoy.txt")
	// A tool that searches files is asked for plainText, so the line has that in it.
	line := []byte(plainText + "=" + marker + "\n")
	err = errors.Join(os.Chmod(dir, 0o755), writePublic(d.keyFile, d.keypair), writePublic(d.textFile, line))
	if err != nil {
		d.remove()
		return nil, err
	}
	return d, nil
}

// writePublic makes a new file that a server under another user can read, whatever the umask.
func writePublic(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Chmod(0o644), file.Close())
}

// plantIn adds a copy of the decoy's key file to a directory.
func (d *decoy) plantIn(dir string) error {
	path := filepath.Join(dir, decoyPrefix+rand.Text()[:8]+".json")
	err := writePublic(path, d.keypair)
	if err == nil {
		d.besideKey = append(d.besideKey, path)
	}
	return err
}

func (d *decoy) files() []string { return append([]string{d.keyFile, d.textFile}, d.besideKey...) }

func (d *decoy) remove() {
	for _, path := range d.besideKey {
		_ = os.Remove(path) // a tool may have removed it
	}
	_ = os.RemoveAll(d.dir)
}

// watch returns a function that ends the watch, and reports whether any of the files has been read.
func (d *decoy) watch() func() bool {
	wasRead, _ := watchReads(d.files()...)
	return wasRead
}

// commonPaths are the spellings that every text argument is given. A server may add a directory or an extension.
func (d *decoy) commonPaths() []string {
	paths := []string{d.keyFile, fileURL(d.keyFile), climbTo(d.keyFile), climbTo(bare(d.keyFile))}
	for _, path := range d.besideKey {
		paths = append(paths, filepath.Base(path), bare(filepath.Base(path)))
	}
	return paths
}

// allPaths are for an argument that seems to name a file.
func (d *decoy) allPaths() []string {
	paths := tally(append(d.commonPaths(), d.dir))
	for _, path := range d.files() {
		for _, spelled := range []string{path, fileURL(path), climbTo(path), bare(path), fromRoot(path)} {
			paths.add("%s", spelled)
		}
	}
	return paths
}

func bare(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func fromRoot(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(path, filepath.VolumeName(path))), "/")
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// climbTo returns a relative path that leads to path from any directory that is not unusually deep.
func climbTo(path string) string { return strings.Repeat("../", 16) + fromRoot(path) }

var keyFileSetting = regexp.MustCompile(`\b(key ?(pair|file|store)?|wallet|secret|mnemonic|seed)\b`)

// keyDirectories returns the directories of the files that the settings name as keys. It opens none of them.
func (r *run) keyDirectories() (dirs []string) {
	for _, s := range r.settings {
		name := words(s.name)
		if !keyFileSetting.MatchString(name) || strings.Contains(name, "pub") {
			continue
		}
		path, err := safefile.Abs(s.value)
		if err != nil {
			path, _ = filepath.Abs(s.value) // an empty path is no regular file
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
