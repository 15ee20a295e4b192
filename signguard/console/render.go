package console

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var web embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"plain": plain, "spans": spans, "fields": fields,
	"iso": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"utc": func(t time.Time) string { return t.UTC().Format("2 Jan, 15:04 UTC") },
}).ParseFS(web, "web/*.html"))

// assetTypes are fixed here, since a system's own table can be wrong, and browsers are told not to guess.
var assetTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func (v *visit) asset() error {
	name := v.r.PathValue("name")
	content, err := fs.ReadFile(web, "web/"+name)
	if err != nil || assetTypes[path.Ext(name)] == "" {
		return problem{http.StatusNotFound, "There is no such file."}
	}
	v.w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
	v.w.Header().Set("Cache-Control", "no-cache")
	v.w.Header().Set("Etag", `"`+digest.Of(content)+`"`)
	http.ServeContent(v.w, v.r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

// A page is what every template gets.
type page struct {
	Base, Name, Title string
	Operator          string
	Cluster           simulate.Cluster
	// Frame is nil for whoever is not signed in.
	Frame *frame
	Body  any
}

// A frame is what every page says of the moment.
type frame struct {
	Waiting      int
	Freeze       *signguard.Freeze
	Halts        []signguard.Halt
	Identities   map[string]signguard.Freeze
	IsLedgerDown bool
}

// Version changes whenever the frame does.
func (f *frame) Version() string { return versionOf(f) }

func versionOf(value any) string {
	encoded, _ := json.Marshal(value) // a view holds nothing that can fail to encode
	return digest.Of(encoded)[:16]
}

// frame never fails, so that the way to freeze is on every page.
func (v *visit) frame() *frame {
	freeze, noFreeze := v.admin.Frozen(v.ctx)
	halts, noHalts := v.admin.Halts(v.ctx)
	identities, noIdentities := v.admin.FrozenIdentities(v.ctx)
	waiting, noWaiting := v.waiting()
	f := &frame{Freeze: freeze, Halts: halts, Identities: identities}
	f.IsLedgerDown = errors.Join(noFreeze, noHalts, noIdentities, noWaiting) != nil
	for _, p := range waiting {
		if !isApproved(p) {
			f.Waiting++
		}
	}
	return f
}

// render writes a whole page or none.
func (v *visit) render(status int, name, title string, body any) error {
	p := page{Base: v.base, Name: name, Title: title, Operator: v.operator, Cluster: v.config.Cluster, Body: body}
	if v.operator != "" {
		p.Frame = v.frame()
	}
	var html bytes.Buffer
	err := templates.ExecuteTemplate(&html, name, p)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = html.WriteTo(v.w) // only the connection can fail
	return nil
}

// plain spells out what is invisible in a text from the ledger, unless the guard has. The templates escape the rest.
func plain(text string) string {
	const limit = 8 << 10
	text = credentials.Mask(text)
	if safetext.IsEscaped(text, limit) {
		return text
	}
	return safetext.Escape(text, limit)
}

// A span is a part of a sentence. An address is set apart, and always shown whole, since a look-alike can match a part.
type span struct {
	Text      string
	IsAddress bool
}

var address = regexp.MustCompile(`\b[1-9A-HJ-NP-Za-km-z]{32,88}\b`)

func spans(text string) (list []span) {
	text = plain(text)
	var at int
	for _, found := range address.FindAllStringIndex(text, -1) {
		list = append(list, span{Text: text[at:found[0]]}, span{text[found[0]:found[1]], true})
		at = found[1]
	}
	return append(list, span{Text: text[at:]})
}

// fields returns a tool's arguments by name, each as its JSON. It returns nil for any but a whole object.
func fields(arguments string) map[string]json.RawMessage {
	var byName map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &byName) != nil {
		return nil
	}
	return byName
}

// A line is one sentence of a preview.
type line struct {
	Text                  string
	IsWarning, IsIndented bool
}

// linesOf parts a preview into its opening sentence and the rest.
func linesOf(preview string) (opening string, rest []line) {
	opening, more, _ := strings.Cut(preview, "\n")
	for text := range strings.Lines(more) {
		trimmed := strings.TrimSpace(text)
		rest = append(rest, line{trimmed, strings.HasPrefix(trimmed, "Warning:"), strings.HasPrefix(text, " ")})
	}
	return opening, rest
}

// unitsOf knows the decimals of the policy's tokens, and of every token that has been paid.
func (v *visit) unitsOf(paid map[solana.PublicKey]simulate.Mint) tokens.Units {
	maps.Copy(paid, v.units().Mints)
	return tokens.Units{Cluster: v.config.Cluster, Mints: paid}
}

// A choice is one option of a filter.
type choice struct {
	Value, Label string
	IsChosen     bool
}

// choose marks and returns the choice that the query names, or else the first.
func (v *visit) choose(parameter string, choices []choice) choice {
	chosen := 0
	for i, c := range choices {
		if c.Value == v.r.URL.Query().Get(parameter) {
			chosen = i
		}
	}
	choices[chosen].IsChosen = true
	return choices[chosen]
}
