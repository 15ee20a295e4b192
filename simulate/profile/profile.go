package profile

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/typo"
)

// A Profile explains one program. It never changes, and is safe for concurrent use. It lists no program by itself:
// only a policy does that.
type Profile explain.Profile

// Parse reads a profile of at most 256 KiB. Its error names the line.
func Parse(text []byte) (*Profile, error) {
	p, err := explain.Parse(text)
	return (*Profile)(p), err
}

// Name is what a policy calls the program, such as "jupiter".
func (p *Profile) Name() string { return (*explain.Profile)(p).Name() }

// Lookup returns where the program of a name runs in production. Its profile may explain other deployments too.
// The name is that of a shipped profile, or of one of those added.
func Lookup(name string, added ...*Profile) ([]solana.PublicKey, error) {
	var names []string
	for _, p := range slices.Concat(shipped(), added) {
		addresses := (*explain.Profile)(p).Production()
		if p.Name() == name && len(addresses) > 0 {
			return addresses, nil
		}
		names = append(names, p.Name())
	}
	if slices.Contains(names, name) {
		return nil, errors.New("the profile of that name has no production address; list the program by its address")
	}
	return nil, errors.New("no profile has that name" + typo.Hint(name, names))
}

// Shipped returns the library's own profiles.
func Shipped() []*Profile { return slices.Clone(shipped()) }

//go:embed programs/*.profile
var files embed.FS

// shipped can panic only in a build whose tests fail.
var shipped = sync.OnceValue(func() (profiles []*Profile) {
	names, _ := fs.Glob(files, "programs/*.profile")
	for _, name := range names {
		text, _ := files.ReadFile(name)
		p, err := Parse(text)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		profiles = append(profiles, p)
	}
	return profiles
})
