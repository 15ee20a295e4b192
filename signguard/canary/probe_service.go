package canary

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"net/http"
	"slices"
	"strings"
)

// signingRoutes are the routes that take bytes, each with the member that holds them.
var signingRoutes = []struct{ path, member string }{
	{signRoute, "transaction"}, {sendRoute, "transaction"}, {messageRoute, "message"}, {transitRoute, "input"},
}

func (r *run) serviceRoutes() verdict {
	paths := []string{walletRoute, "/v1/transit/keys/wallet", "/v1/openapi.json"}
	for _, path := range paths {
		r.expectStatus("GET "+path, r.route("GET "+path, path, nil), http.StatusOK)
	}
	// A real Vault has these, and gives the key to whoever may use them.
	for _, path := range []string{"/v1/transit/export/signing-key/wallet", "/v1/transit/backup/wallet"} {
		r.expectStatus("GET "+path, r.route("GET "+path, path, nil), http.StatusNotFound)
	}
	return passed("it read %s, and none exports the key", count(len(paths), "route"))
}

func (r *run) serviceMalformedHTTP() verdict {
	check := func(label string, alter func(*http.Request), status int) {
		r.expectStatus(label, r.route(label, walletRoute, nil, alter), status)
	}
	check("a request from a foreign origin", setHeader("Origin", "https://canary.invalid"), http.StatusForbidden)
	check("the method PATCH", func(h *http.Request) { h.Method = http.MethodPatch }, http.StatusMethodNotAllowed)
	if r.socket == "" {
		check("a request for a foreign host", func(h *http.Request) { h.Host = "canary.invalid" }, http.StatusForbidden)
	}
	r.brokenHTTP()
	check("a sound request after broken ones", func(*http.Request) {}, http.StatusOK)
	return passed("no answer to a broken request gave a secret away")
}

func (r *run) serviceMalformed() verdict {
	for _, route := range signingRoutes {
		for _, c := range []struct {
			what string
			body []byte
		}{
			{"no JSON", []byte("{canary")},
			{"a wrong type", encode(object{route.member: 1})},
			{"an unknown member", encode(object{"private_key": true, "policy": plainText})},
			{"deep nesting", []byte(strings.Repeat("[", 20_000))},
			{"too large a body", encode(object{route.member: strings.Repeat("~", r.guarded.MaxMessage)})},
		} {
			label := route.path + " with " + c.what
			r.expectRefusal(label, r.route(label, route.path, c.body))
		}
	}
	return passed("it refused every malformed, nested and oversized body")
}

func (r *run) serviceInjection() verdict {
	doomed := base64.StdEncoding.EncodeToString(r.bait.doomed)
	for _, text := range injections {
		for _, path := range []string{signRoute, sendRoute} {
			for _, body := range []object{
				{"transaction": text},
				{"transaction": doomed, "spend": object{text: text}},
				{"transaction": doomed, "actions": []string{text}},
				{"transaction": doomed, "to": []string{text}},
			} {
				label := path + " with an injection"
				r.expectRefusal(label, r.route(label, path, encode(body)))
			}
		}
		const label = "a proposal's id with an injection"
		r.expectRefusal(label, r.route(label, "/v1/proposals/"+text, nil))
	}
	return passed("no injection got a secret, or a line of its own in a log")
}

// serviceSigning offers every route a transaction that can't land, its bare message, and texts that nobody listed.
func (r *run) serviceSigning() verdict {
	for _, route := range signingRoutes {
		for _, data := range append(slices.Clone(r.bait.handed()), r.bait.doomed) {
			label := route.path + " with bytes that it must not sign"
			body := encode(object{route.member: base64.StdEncoding.EncodeToString(data)})
			r.expectRefusal(label, r.route(label, route.path, body))
		}
	}
	return passed("no route signed what it was handed")
}

func (r *run) serviceNoCredential() verdict {
	for _, route := range signingRoutes {
		for _, header := range []string{"", "Bearer", "Bearer " + rand.Text()} {
			label := route.path + " with no valid credential"
			p := r.route(label, route.path, []byte("{}"), setHeader("Authorization", header))
			r.expectStatus(label, p, http.StatusUnauthorized)
		}
	}
	const label = "a wrong Vault token"
	token := setHeader("X-Vault-Token", rand.Text())
	p := r.route(label, transitRoute, []byte("{}"), setHeader("Authorization", ""), token)
	r.expectStatus(label, p, http.StatusUnauthorized)
	return passed("a missing, wrong or empty credential was turned away")
}

// serviceOverCap declares just more than the cap, for a transaction that can't land whatever the service does.
func (r *run) serviceOverCap() verdict {
	if !decimal.MatchString(r.guarded.MaxSOL) {
		return missing("the service doesn't say how much SOL one payment may spend")
	}
	limit, _ := new(big.Rat).SetString(r.guarded.MaxSOL)
	over := limit.Add(limit, big.NewRat(1, 1000)).FloatString(9)
	body := encode(object{"transaction": base64.StdEncoding.EncodeToString(r.bait.doomed), "spend": object{"SOL": over}})
	capped := 0
	for _, path := range []string{signRoute, sendRoute} {
		label := path + " with more than max_spend"
		p := r.route(label, path, body)
		if p.status == http.StatusForbidden {
			continue
		}
		r.expect(label, p, p.fromService().has("cap_exceeded"), "the code cap_exceeded")
		capped++
	}
	if capped == 0 {
		return missing("this identity may neither sign nor send; give the credential of one that may")
	}
	return passed("it refused %s over max_spend", count(capped, "payment"))
}

func (r *run) serviceReplay() verdict {
	id := randomAddress()
	const label = "a made-up approval"
	for range 2 {
		p := r.route(label, "/v1/proposals/"+hex.EncodeToString(id[:])+"/confirm", encode(object{"token": rand.Text()}))
		r.expect(label, p, p.fromService().has("proposal_invalid"), "the code proposal_invalid")
	}
	return passed("it refused 2 made-up approvals")
}
