package realtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// An npmPackage is one version of a package, pinned by the SHA-256 of its archive.
type npmPackage struct {
	spec   string
	sha256 string

	once  sync.Once
	files map[string][]byte
	err   error
}

// An npmFile is a file in an npm package.
type npmFile struct {
	from *npmPackage
	path string
}

func (f npmFile) String() string { return f.from.spec + " " + f.path }

func (f npmFile) read() ([]byte, error) {
	p := f.from
	p.once.Do(func() { p.files, p.err = p.unpack() })
	if p.err != nil {
		return nil, p.err
	}
	data, found := p.files["package/"+f.path]
	if !found {
		return nil, fmt.Errorf("%s has no %s", p.spec, f.path)
	}
	return data, nil
}

// unpack returns the package's programs and JSON files. It writes none of them to disk.
func (p *npmPackage) unpack() (map[string][]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a cache directory for %s: %w", p.spec, err)
	}
	archive, err := p.archive(filepath.Join(cache, "signsafe"))
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(header.Name, ".so") && !strings.HasSuffix(header.Name, ".json") {
			continue
		}
		files[header.Name], err = io.ReadAll(entries)
		if err != nil {
			return nil, err
		}
	}
}

func (p *npmPackage) pathIn(cache string) string {
	return filepath.Join(cache, "npm-"+p.sha256[:12]+".tgz")
}

// archive returns the package's verified archive from the cache, and downloads it first if it isn't there.
func (p *npmPackage) archive(cache string) ([]byte, error) {
	path := p.pathIn(cache)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p.download(path)
	}
	if err != nil {
		return nil, err
	}
	err = checkDigest(path, data, p.sha256)
	if err != nil {
		return nil, fmt.Errorf("%w; delete it to download it again", err)
	}
	return data, nil
}

// download fetches the archive alone, with no dependency and no script. The file appears
// by rename once it is verified, so test binaries that race never see half of it.
func (p *npmPackage) download(path string) ([]byte, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(path), "staging-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintf(os.Stderr, "realtest: downloading the npm package %s to %s; this happens once\n", p.spec, path)
	var complaint bytes.Buffer
	npm := exec.Command("npm", "pack", p.spec, "--ignore-scripts", "--prefer-offline", "--loglevel=error")
	npm.Dir = staging
	npm.Stderr = &complaint
	name, err := npm.Output()
	if err != nil {
		return nil, fmt.Errorf("download %s with npm pack: %w\n%s", p.spec, err, &complaint)
	}
	staged := filepath.Join(staging, strings.TrimSpace(string(name)))
	data, err := os.ReadFile(staged)
	if err != nil {
		return nil, err
	}
	err = checkDigest(p.spec, data, p.sha256)
	if err != nil {
		return nil, err
	}
	return data, os.Rename(staged, path)
}

func TestAnAlteredArchiveIsNotUsed(t *testing.T) {
	cache := t.TempDir()
	err := os.WriteFile(lightPackage.pathIn(cache), []byte("something else"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	_, err = lightPackage.archive(cache)
	if err == nil || !strings.Contains(err.Error(), "not the pinned") {
		t.Errorf("got %v, want a complaint about the SHA-256", err)
	}
}
