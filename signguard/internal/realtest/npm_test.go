package realtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/signsafe/signsafe/internal/npmcache"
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
	archive, err := p.archive()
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

const archiveName = "package.tgz"

func (p *npmPackage) entryName() string { return "npm-" + p.sha256[:12] }

// archive returns the package's verified archive from the cache, and downloads it first if it isn't there.
func (p *npmPackage) archive() ([]byte, error) {
	dir, err := npmcache.Entry(p.entryName(), p.download)
	if err != nil {
		return nil, fmt.Errorf("download %s: %w", p.spec, err)
	}
	data, err := p.readVerified(filepath.Join(dir, archiveName))
	if err != nil {
		return nil, fmt.Errorf("%w; delete %s to download it again", err, dir)
	}
	return data, nil
}

// download fails unless the archive is the pinned one, so no other enters the cache.
func (p *npmPackage) download(dir string) error {
	path, err := npmcache.Pack(context.Background(), dir, p.spec)
	if err != nil {
		return err
	}
	_, err = p.readVerified(path)
	if err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(dir, archiveName))
}

func (p *npmPackage) readVerified(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return data, checkDigest(p.spec, data, p.sha256)
}

func TestAnAlteredArchiveIsNotUsed(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	_, err := npmcache.Entry(lightPackage.entryName(), func(dir string) error {
		return os.WriteFile(filepath.Join(dir, archiveName), []byte("something else"), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = lightPackage.archive()
	if err == nil || !strings.Contains(err.Error(), "not the pinned") {
		t.Errorf("got %v, want a complaint about the SHA-256", err)
	}
}
