package console_test

import (
	"database/sql"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func (o *office) payShop(n uint64) *signguard.Receipt {
	return must(o.execute(o.propose(o.payment(o.shop, n))))
}

func TestACardSaysWhatIsKnownOfTheRecipient(t *testing.T) {
	t.Parallel()
	o, payee := newOffice(t), guardtest.NewAddress()
	ann := o.signedIn(o.ann)
	cardFor := func(to solana.PublicKey) answer { return ann.get("/proposals/" + o.propose(o.payment(to, sol/4))) }
	id := o.propose(o.payment(payee, sol/2))
	ann.get("/").want(http.StatusOK,
		"agent through transfer", "Send 0.5 SOL to "+payee.String()+"?", "A new recipient.", "Why you are asked.")
	ann.approve(id).want(http.StatusOK)
	must(o.execute(id))
	cardFor(payee).want(http.StatusOK, "Paid before: once")
	cardFor(o.shop).want(http.StatusOK, "A listed recipient.")
	for _, known := range []solana.PublicKey{payee, o.shop, o.Wallet()} {
		alike := known
		alike[16] ^= 1
		text, other := known.String(), alike.String()
		alike = solana.MustPublicKeyFromBase58(other[:len(other)-4] + text[len(text)-4:])
		cardFor(alike).want(http.StatusOK, "looks like one you know", "Known"+text)
	}
	ann.get("/proposals/"+strings.Repeat("0", 64)).want(http.StatusNotFound, "No request has this id.")
	ann.get("/proposals/x").want(http.StatusNotFound)
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "</blockquote><script>alert(1)</script><a href=\"//x\">\u202e"
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	r := o.payment(guardtest.NewAddress(), sol)
	r.Tool = "<script>"
	r.Arguments = json.RawMessage(`{"<script>":"` + strings.ReplaceAll(hostile, `"`, `\"`) + `"}`)
	id := o.propose(r)
	pages := []answer{ann.get("/").want(http.StatusOK, "The agent's own words.", "alert(1)"), ann.get("/live?all")}
	denial := ann.signDecision(id, "deny")
	denial["reason"] = hostile
	ann.post("/proposals/"+id+"/deny", denial).want(http.StatusOK)
	noError(t, o.admin.Freeze(t.Context(), hostile, hostile))
	story := ann.get("/proposals/" + id).find(`href="(/activity/\d+)"`)
	for _, path := range []string{"/proposals/" + id, story, "/activity", "/activity?identity=%22%3E%3Cscript%3E"} {
		pages = append(pages, ann.get(path).want(http.StatusOK, "alert(1)"))
	}
	for _, page := range pages {
		page.without("\u202e")
		equal(t, "markup", strings.Contains(page.Body.String(), "<script>"), false)
		equal(t, "a link", strings.Contains(page.Body.String(), `href="//x`), false)
	}
}

func TestTheOverviewCountsWhatWasSpent(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	ann.get("/overview").want(http.StatusOK, "Nothing was spent in this period.", "The network has answered")
	o.payShop(sol / 10)
	unsent := o.payment(o.shop, sol/20)
	unsent.SignOnly = true
	must(o.execute(o.propose(unsent)))
	ann.get("/overview?asset="+signguard.SOL.String()).want(http.StatusOK, "19.84999 SOL left of 20 SOL",
		"Room starts to return", "agent 0.15001 SOL", "These were signed, and may land.", "Send 0.05 SOL")
	ann.get("/limits").want(http.StatusOK, "At most 5 SOL", "20 SOL in any 24 hours", "2 of the 2 operators")
}

func TestActivityIsFilteredPagedAndExported(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	ann.get("/activity").want(http.StatusOK, "Nothing has happened yet.")
	paid := o.payment(o.shop, sol/10)
	paid.IdempotencyKey = "=invoice"
	signature := must(o.execute(o.propose(paid))).Outcomes[0].Signature.String()
	for range 25 {
		theft := o.payment(o.shop, 2*sol)
		theft.Identity, theft.Intent.Spend = "bob", lamports(sol)
		_, err := o.Propose(t.Context(), theft)
		equal(t, "refused", err != nil, true)
	}
	newest := ann.get("/activity").want(http.StatusOK, "this takes 2 SOL, not 1 SOL").without("Send 0.1 SOL")
	older := ann.get(newest.find(`href="([^"]+)" rel="next"`)).want(http.StatusOK, "Send 0.1 SOL").without("Older")
	for _, query := range []string{"kind=paid", "identity=agent&period=day"} {
		ann.get("/activity?"+query).want(http.StatusOK, "Send 0.1 SOL").without("this takes 2 SOL")
	}
	ann.get("/activity?kind=failed").want(http.StatusOK, "Nothing matches.")

	story := ann.get(older.find(`href="(/activity/\d+)"`)).want(http.StatusOK, "agent asked", "The network confirmed it")
	equal(t, "explorer", story.find(`href="(https://[^"]+)"`), "https://explorer.solana.com/tx/"+signature+"?cluster=devnet")
	ann.get("/activity/99999").want(http.StatusNotFound)
	ann.get("/activity.csv").want(http.StatusOK, ",agent,transfer,"+o.shop.String()+",SOL,0.1,", signature, ",'=invoice,")
	ann.get("/activity.csv?identity=bob").want(http.StatusOK).without(signature)
}

func TestAnEditedRecordIsReported(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	o.payShop(sol / 10)
	ann.eventually("/activity", "The audit chain is whole")
	db := must(sql.Open("sqlite", o.location+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	must(db.Exec(`UPDATE signguard_ledger SET value = replace(value, '"agent"', '"other"') WHERE key LIKE 'audit/%'`))
	ann.submit("/activity/check", "").want(http.StatusSeeOther)
	ann.eventually("/activity", "Don't trust this history.")
}

func TestALedgerThatIsDownIsSaidToOperatorsAlone(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	noError(t, o.ledger.Close())
	for _, path := range []string{"/", "/overview", "/activity", "/limits"} {
		ann.get(path).want(http.StatusServiceUnavailable, "The ledger can't be read.", "Freeze").without("Nothing is waiting")
	}
	ann.submit("/freeze", "").want(http.StatusServiceUnavailable, "could not do that")
	o.stranger().get("/").want(http.StatusUnauthorized).without("ledger")
}
