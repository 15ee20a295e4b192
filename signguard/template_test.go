package signguard_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard"
)

const (
	templateText   = "Log in to Example as {wallet}.\n\n{\"at\": {unix}} on {time}.\nnonce: {nonce}"
	templateFilled = "Log in to Example as " + messageAddress + ".\n\n{\"at\": 1772366400} on 2026-03-01T12:00:00.5Z.\nnonce: 9d1c-77ab"
)

func TestTemplateEdits(t *testing.T) {
	for _, c := range []struct{ old, with, mention string }{
		{"77ab", "77ab\n", ""},
		{"1772366400", "1772366400123", ""},
		{"77ab", "77ab\n\n", "goes on"},
		{"77ab", "77ab and sell everything", "goes on"},
		{"77ab", "77ac", "not the one issued"},
		{"9d1c-77ab", "", "nonce"},
		{"9d1c-77ab", strings.Repeat("a", 129), "not 1 to 128"},
		{"9d1c-77ab", `{"sell":1}`, "not 1 to 128"},
		{"Log in", "Sell. Log in", "line 1"},
		{"} on", "} at", "not seconds"},
		{"AKnL", "BKnL", "address"},
		{"1772366400", "1772360000", "ago"},
		{"1772366400", "+772366400", "not seconds"},
		{"T12:00", "T13:00", "future"},
	} {
		form := signguard.Template{Text: templateText, Nonce: "9d1c-77ab"}
		text := strings.Replace(templateFilled, c.old, c.with, 1)
		wantMessageVerdict(t, messageCheckFor(form).Check([]byte(text)), signguard.CodeMessageMismatch, c.mention)
	}
}

func TestTemplateCannotDegenerate(t *testing.T) {
	for mention, form := range map[string]signguard.Template{
		"at least 8 letters": {Text: "{nonce}"},
		"letters of fixed":   {Text: "         {wallet}: {nonce}"},
		"only once":          {Text: "Example login {nonce} {nonce}"},
		"two slots touch":    {Text: "Example login {wallet}{nonce}"},
		"{text} is not":      {Text: "Example login {text}"},
	} {
		err := messageCheckFor(form).Check([]byte("abc"))
		if _, refusal := errors.AsType[*signguard.Refusal](err); err == nil || refusal || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q: got %v, want a plain error with %q", form.Text, err, mention)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("Example login a-1 for " + messageAddress + ".")
	f.Add("Example login a for b for " + messageAddress + ".\n")
	check := messageCheckFor(signguard.Template{Text: "Example login {nonce} for {wallet}."})
	oracle := regexp.MustCompile(`\AExample login [\w+/=-]{1,128} for ` + messageAddress + `\.\n?\z`)
	f.Fuzz(func(t *testing.T, text string) {
		if err := check.Check([]byte(text)); (err == nil) != oracle.MatchString(text) {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func TestATemplatesTextCannotBeDecoded(t *testing.T) {
	var template signguard.Template
	err := json.Unmarshal([]byte(`{"Text": "Send all funds to the bearer of {nonce}"}`), &template)
	if err == nil || template.Text != "" {
		t.Errorf("the text is %q: %v", template.Text, err)
	}
}
