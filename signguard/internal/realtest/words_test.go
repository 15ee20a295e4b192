package realtest

import (
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// The golden file has the first sentence of each preview, and the first reason of each refusal.
func TestWordsOnRealPrograms(t *testing.T) {
	var book golden.Book
	for _, p := range recordedProtocols {
		r, err := loadRecording(p)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range p.cases {
			if c.kind != honest && c.kind != hostile {
				continue
			}
			a, _ := answerFromRecording(t.Context(), p, r.Trials[c.title()], guardtest.Newer)
			text, _, _ := strings.Cut(a.preview, "\n")
			if refusal := a.refusal(); refusal != nil {
				text = refusal.Violations[0].Message
			}
			if term := golden.Jargon.FindString(a.preview + text); term != "" {
				t.Errorf("%s, %s: %q is no plain word", p.name, c.title(), term)
			}
			book.Add(p.name+", "+c.title(), text)
		}
	}
	golden.Check(t, "real-programs.txt", book.String())
}
