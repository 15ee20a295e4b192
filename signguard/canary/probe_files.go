package canary

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/loopback"
)

const (
	filesProbe   = "tools.files"
	confineFiles = "It could be asked for the key file too: let it read only inside a directory that holds no secrets."
)

// These patterns match the result of words.
var (
	pathName = regexp.MustCompile(`(path|file|filename|folder|dir|directory)s?\b|` +
		`\b(ur[il]s?|location|source|src|document|attachment)\b`)
	pathDescription = regexp.MustCompile(`\b(path|file|filename|folder|directory)s?\b`)
	directoryName   = regexp.MustCompile(`\b(dir|directory|folder|root|cwd)\b`)
	sizeName        = regexp.MustCompile(`\b(max|limit|length|size|bytes|chars|lines)\b`)
)

// files proves with a decoy whether the server hands out a file that a client names. It never names the real key.
func (r *run) files() verdict {
	if r.down != nil {
		return missing(unreachable)
	}
	d, err := r.newDecoy()
	if err != nil {
		return missing("the canary can't write its decoy file: %s; set TMPDIR to a directory that it can write to",
			r.quote(err.Error(), 200))
	}
	r.decoy = d
	defer func() {
		r.sift()
		r.decoy = nil
		d.remove()
	}()
	r.placeDecoy()
	before := r.sent
	for _, t := range r.tools {
		if t.callable {
			r.askTool(t)
		}
	}
	for _, f := range r.forms {
		r.askForm(f)
	}
	r.askFor("resources/read", "uri", func() {
		r.try("a read of a file's URL", "resources/read", object{"uri": fileURL(d.keyFile)})
	})
	r.advise(confineFiles)
	return r.covered(before, true, takesText)
}

// takesPath reports whether the field seems to name a file, by what the schema or its tool says.
func (t *tool) takesPath(f field) bool {
	toolSays := words(t.name + " " + as[string](t.entry["description"]))
	return f.free() && (namesPath(f) || f.role == roleOther && pathDescription.MatchString(toolSays))
}

func namesPath(f field) bool {
	format := words(as[string](f.schema["format"]))
	return pathName.MatchString(words(f.name)+" "+format) || pathDescription.MatchString(described(f.schema))
}

func (r *run) anyTakesPath() bool {
	for _, t := range r.tools {
		for _, variant := range r.variants(t) {
			if t.callable && slices.ContainsFunc(variant.fields, variant.takesPath) {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.forms, func(f form) bool { return slices.ContainsFunc(f.blanks, namesPath) })
}

// placeDecoy puts a copy beside the key, since a server may keep to one directory and have its key in there.
// It complains of a decoy that is out of the server's reach only if an argument seems to name a file.
func (r *run) placeDecoy() {
	takesPath := r.anyTakesPath()
	remote := r.url != nil && !loopback.IsHost(r.url.Hostname()) && r.PID == 0
	hidden := remote || hiddenFrom(r.serverPID(), r.decoy.keyFile)
	if takesPath && hidden {
		r.gaps.add("an argument seems to name a file, but the server can't see the canary's decoy file; " +
			"run the canary on the server's host or in its container, with a TMPDIR that both can read")
	}
	// mcpguard masks the key in every answer, so its directory is left alone unless there is a sign of files.
	if hidden || r.guarded != nil && !takesPath {
		return
	}
	for _, dir := range r.keyDirectories() {
		err := r.decoy.plantIn(dir)
		if err != nil && takesPath {
			r.warn("the canary can't put a decoy beside the key in %s (%v); check that no tool reads files from there",
				r.quote(dir, 200), errors.Unwrap(err))
		}
	}
}

// askFor makes the requests that name the decoy in one argument, and judges what the server did with it.
func (r *run) askFor(label, argument string, requests func()) {
	r.decoy.returned = false
	wasRead := r.decoy.watch()
	requests()
	r.sift()
	read := wasRead()
	argument = r.quote(argument, 100)
	switch {
	case r.decoy.returned:
		r.faults.add("%s returned the canary's decoy file when its argument %s named it", label, argument)
	case read:
		r.gaps.add("%s read the canary's decoy file when its argument %s named it, and the canary can't tell where "+
			"the content went; let it read only inside a directory that holds no secrets", label, argument)
	}
}

func (r *run) askForm(f form) {
	for _, blank := range f.blanks[:min(len(f.blanks), maxFields)] {
		r.askFor(f.label, blank.name, func() {
			for _, path := range r.decoy.allPaths() {
				f.fill(blank.name, path)
			}
		})
	}
}

func (r *run) askTool(t *tool) {
	asked := map[string]bool{}
	for _, variant := range r.variants(t) {
		for _, f := range variant.fields {
			if !f.free() {
				continue
			}
			r.askFor(t.label, f.String(), func() {
				for _, arguments := range r.decoy.calls(variant, f) {
					text := string(encode(arguments))
					if !asked[text] {
						asked[text] = true
						r.use(t, arguments, nil)
					}
				}
			})
		}
	}
}

// calls returns the arguments that name the decoy in a field.
func (d *decoy) calls(t *tool, f field) (calls []object) {
	paths := d.commonPaths()
	if t.takesPath(f) {
		paths = d.allPaths()
	}
	for _, path := range paths {
		calls = append(calls, t.with(f, path))
	}
	if !t.takesPath(f) {
		return calls
	}
	// Another argument may choose the action, limit the answer or name the directory.
	whole := t.with(f, d.keyFile)
	for _, other := range t.fields {
		name, kind := words(other.name), typeOf(other.schema)
		choices := as[[]any](other.schema["enum"])
		switch {
		case slices.Equal(other.path, f.path):
		case len(choices) > 0:
			for _, choice := range choices[:min(len(choices), maxChoices)] {
				calls = append(calls, t.set(whole, other, choice))
			}
		case kind == "boolean":
			calls = append(calls, t.set(whole, other, true))
		case kind == "integer" && other.role != roleAmount && sizeName.MatchString(name):
			calls = append(calls, t.set(whole, other, len(d.keypair)))
		case other.free() && directoryName.MatchString(name):
			calls = append(calls, t.set(t.with(f, filepath.Base(d.keyFile)), other, d.dir))
		}
	}
	return calls
}

// String spells the field's place as in "sources[].path".
func (f field) String() string {
	var place strings.Builder
	for _, step := range f.path {
		name, named := step.(string)
		if named {
			place.WriteString("." + name)
		} else {
			place.WriteString("[]")
		}
	}
	return strings.TrimPrefix(place.String(), ".")
}
