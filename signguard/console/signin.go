package console

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/signguard"
)

// A signing is what the page's script posts for an act that takes a signature.
type signing struct {
	Proof operatorkey.Proof `json:"proof"`
	// Nonce comes from /challenge. A proposal's id makes one unnecessary.
	Nonce  string `json:"nonce"`
	Reason string `json:"reason"`
}

// signInText can't be taken for any other text that an operator signs.
func signInText(nonce string) []byte { return []byte("\xffsignsafe console sign-in v1\n" + nonce) }

// cookie has the prefix that keeps other hosts from setting it, wherever browsers honour that.
// It goes with a link from another site, so that a notice leads straight to its proposal.
func (v *visit) cookie(value string, seconds int) *http.Cookie {
	c := &http.Cookie{
		Name: "signguard", Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if strings.HasPrefix(v.origin, "https:") {
		c.Name, c.Secure = "__Host-"+c.Name, true
	}
	return c
}

func (v *visit) presentedCookie() string {
	cookie, err := v.r.Cookie(v.cookie("", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) session() *session {
	s := v.sessions.find(v.presentedCookie())
	if s == nil || v.policy.Approval.OperatorOf(s.key) != s.operator {
		return nil
	}
	return s
}

// signer returns the listed operator and key that signed a text here, or nothing.
func (v *visit) signer(text []byte, proof operatorkey.Proof) (operator, key string) {
	for name, keys := range v.policy.Approval.Devices {
		for _, listed := range keys {
			parsed, err := operatorkey.Parse(listed)
			isForHere := parsed.Kind == operatorkey.Browser || parsed.Origin == v.origin
			if err == nil && isForHere && v.policy.Approval.OperatorOf(listed) == name && parsed.Verify(text, proof) {
				return name, listed
			}
		}
	}
	return "", ""
}

// signedByOperator returns the key with which whoever is signed in has signed a text.
func (v *visit) signedByOperator(text []byte, proof operatorkey.Proof) (key string, err error) {
	operator, key := v.signer(text, proof)
	if operator != v.operator {
		return "", problem{http.StatusForbidden, "That is not " + v.operator + "'s signature of this. Nothing was changed."}
	}
	return key, nil
}

var errStale = problem{http.StatusForbidden, "That signature was used before, or came too late. Try again."}

// challenge gives what is to be signed to sign in, or by an operator to lift the freeze that is now in force.
func (v *visit) challenge() error {
	var asked struct{ For string }
	err := v.receive(&asked)
	if err != nil {
		return err
	}
	nonce := v.sessions.nonce()
	text := signInText(nonce)
	if asked.For == "lift" && v.operator != "" {
		text, err = v.liftText(nonce)
		if err != nil {
			return err
		}
	}
	return v.reply(http.StatusOK, map[string]string{"nonce": nonce, "challenge": operatorkey.Challenge(text)})
}

func (v *visit) signIn() error {
	var s signing
	err := v.receive(&s)
	if err != nil {
		return err
	}
	operator, key := v.signer(signInText(s.Nonce), s.Proof)
	if operator == "" {
		return problem{http.StatusForbidden, "The policy in force doesn't list this key. " +
			"If you have just added it, accept the new policy or restart the server, and try again."}
	}
	if !v.sessions.useUp(s.Nonce) {
		return errStale
	}
	http.SetCookie(v.w, v.cookie(v.sessions.start(operator, key), int(sessionLifetime.Seconds())))
	v.note("operator " + operator + " signed in to the console")
	return v.done()
}

func (v *visit) signOut() error {
	v.sessions.end(v.presentedCookie())
	http.SetCookie(v.w, v.cookie("", -1))
	return v.goTo("/")
}

func (v *visit) enrolPage() error {
	return v.render(http.StatusOK, "enrol", "Enrol this device", struct{ BrowserKeys, IsTrial bool }{
		v.policy.Approval.BrowserKeys, v.addKey != nil,
	})
}

// enrol checks a new public key, and words the line for the policy. It stores nothing, and so needs no proof.
func (v *visit) enrol() error {
	var asked struct {
		Name, Key  string
		IsPasskey  bool
		AddToTrial bool
	}
	err := v.receive(&asked)
	if err != nil {
		return err
	}
	der, _ := base64.RawURLEncoding.DecodeString(asked.Key) // a faulty one is no key, as the policy's check says
	key := operatorkey.Text(der, "")
	if asked.IsPasskey {
		key = operatorkey.Text(der, v.origin)
	}
	err = signguard.Policy{Approval: signguard.Approval{
		Devices: map[string][]string{asked.Name: {key}}, BrowserKeys: v.policy.Approval.BrowserKeys,
	}}.Validate()
	if err != nil {
		return problem{http.StatusBadRequest, "That can't be enrolled: " + strings.TrimPrefix(err.Error(), "policy: ") + "."}
	}
	if asked.AddToTrial && v.addKey != nil {
		err = v.addKey(v.ctx, asked.Name, key)
		if err != nil {
			return problem{http.StatusConflict, "The trial could not add the key: " + err.Error() + "."}
		}
	}
	name := asked.Name
	if strings.ContainsAny(name, ".@") { // TOML would take a dot for a table
		name = `"` + name + `"`
	}
	return v.reply(http.StatusOK, map[string]string{"line": fmt.Sprintf("%s = %q", name, key)})
}
