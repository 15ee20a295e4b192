package console

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

const (
	maxBody     = 16 << 10
	bodyTime    = 5 * time.Second
	requestTime = 2 * time.Minute // an export of a long period takes the most
)

// A site is a console at one URL.
type site struct {
	*Console
	rules        edge.Listener
	origin, base string
	routes       http.Handler
	// strangers paces all who are not signed in, so that they can't slow those who are.
	strangers *rate.Limiter
}

// A visit is one request. Its policy is the one in force when it came.
type visit struct {
	*site
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	policy  signguard.Policy
	pending []*signguard.Proposal // once they have been read
	// operator is empty unless someone is signed in.
	operator string
}

func newSite(c *Console, rules edge.Listener, origin, base string) *site {
	s := &site{Console: c, rules: rules, origin: origin, base: base, strangers: rate.NewLimiter(50, 200)}
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(*visit) error{
		"GET /assets/{name}": (*visit).asset,
		"GET /enrol":         (*visit).enrolPage,
		"POST /enrol":        (*visit).enrol,
		"POST /challenge":    (*visit).challenge,
		"POST /sign-in":      (*visit).signIn,
	} {
		mux.Handle(pattern, s.route(serve))
	}
	for pattern, serve := range map[string]func(*visit) error{
		"GET /{$}":                     (*visit).waitingPage,
		"GET /live":                    (*visit).live,
		"GET /proposals/{id}":          (*visit).proposalPage,
		"POST /proposals/{id}/approve": (*visit).approve,
		"POST /proposals/{id}/deny":    (*visit).deny,
		"GET /overview":                (*visit).overviewPage,
		"GET /activity":                (*visit).activityPage,
		"GET /activity.csv":            (*visit).export,
		"GET /activity/{record}":       (*visit).storyPage,
		"POST /activity/check":         (*visit).checkAgain,
		"GET /limits":                  (*visit).limitsPage,
		"POST /limits/revoke":          (*visit).revoke,
		"POST /freeze":                 (*visit).freeze,
		"POST /lift":                   (*visit).lift,
		"POST /sign-out":               (*visit).signOut,
		"/":                            func(*visit) error { return problem{http.StatusNotFound, "There is no such page."} },
	} {
		mux.Handle(pattern, s.route(forOperators(serve)))
	}
	s.routes = http.StripPrefix(base, mux)
	return s
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ServeHTTP applies the rules of every listener. Only the console's own pages may post, and a GET changes nothing.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	edge.SetHeaders(w)
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(requestTime))
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(bodyTime))
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
	isLocal := strings.HasPrefix(s.origin, "http://")
	err := s.rules.Check(r)
	switch {
	case err != nil:
		http.Error(w, "Refused: "+err.Error()+".", http.StatusForbidden)
	case !isRead && r.Header.Get("Origin") != s.origin:
		http.Error(w, "Refused: only the console's own pages may ask for a change.", http.StatusForbidden)
	case isRead && isLocal && !strings.HasPrefix(r.Host, "localhost"), r.URL.Path == s.base:
		// A passkey doesn't work at 127.0.0.1.
		path := strings.TrimLeft(strings.TrimPrefix(r.URL.RequestURI(), s.base), "/")
		http.Redirect(w, r, s.origin+s.base+"/"+path, http.StatusFound)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// A problem is an error whose text is for whoever made the request.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

func (s *site) route(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTime)
		defer cancel()
		v := &visit{site: s, ctx: ctx, w: w, r: r, policy: s.config.Policy()}
		pace := s.strangers
		if session := v.session(); session != nil {
			v.operator, pace = session.operator, session.pace
		}
		if !pace.Allow() {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "There are too many requests. Try again in a moment.", http.StatusTooManyRequests)
			return
		}
		err := serve(v)
		if err != nil {
			v.fail(err)
		}
	})
}

// forOperators shows anyone else the way in, at the same address, so that a link leads on once they have signed in.
func forOperators(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		switch {
		case v.operator != "":
			return serve(v)
		case v.isFromScript():
			return problem{http.StatusUnauthorized, "You are no longer signed in. Reload the page."}
		}
		return v.render(http.StatusUnauthorized, "sign-in", "Sign in", v.policy.Approval.BrowserKeys)
	}
}

func (v *visit) isFromScript() bool { return v.r.Header.Get("Content-Type") == "application/json" }

// fail tells only an operator why something went wrong inside.
func (v *visit) fail(err error) {
	p, isProblem := errors.AsType[problem](err)
	if !isProblem {
		v.config.Logger.WarnContext(v.ctx, "the console could not serve a request", "error", err)
		p = problem{http.StatusServiceUnavailable, "The console could not do that. Its log says why."}
	}
	if !isProblem && v.operator != "" {
		p.text = "The console could not do that: " + plain(v.config.Redactor.String(err.Error()))
	}
	if v.isFromScript() {
		_ = v.reply(p.status, map[string]string{"error": p.text})
		return
	}
	title := "Something went wrong"
	if p.status == http.StatusNotFound {
		title = "Not found"
	}
	_ = v.render(p.status, "error", title, p.text)
}

// receive reads what the page's script has posted.
func (v *visit) receive(into any) error {
	decoder := json.NewDecoder(v.r.Body)
	decoder.DisallowUnknownFields()
	if !v.isFromScript() || decoder.Decode(into) != nil {
		return problem{http.StatusBadRequest, "The request is malformed, too large or too slow."}
	}
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Time{})
	return nil
}

func (v *visit) reply(status int, value map[string]string) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(value) // only the connection can fail, and then nobody is left to tell
	return nil
}

func (v *visit) done() error { return v.reply(http.StatusOK, map[string]string{}) }

// goTo answers a form.
func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.r, v.base+path, http.StatusSeeOther)
	return nil
}

// note records an operator's act that has no event of its own.
func (v *visit) note(detail string) {
	err := v.journal.Note(v.ctx, "", &v.policy, signguard.Note{Detail: detail})
	v.journal.Warn(v.ctx, "record what an operator did", err)
}
