package main

func x402(name, tests, file, code, weakened string) check {
	return check{name, "signguard/x402/" + file, code, weakened, "signguard/x402", "Facilitator/" + tests}
}

// paymentChecks are of payments that another party sends.
var paymentChecks = []check{
	guard("no status proves a sponsored payment absent", "CameSigned", inSettle+"expiry.go",
		"case a.WalletPaysFee && w.absentAt", "case w.absentAt"),
	guard("sponsored payments in blocks", "FoundOrFreed", inSettle+"sponsored.go", "if found < 0 {", "if true {"),
	x402("one payment a request", "one", "transport.go", "|| hasPaid(request)", ""),
	x402("a request's limit", "claims", "payer.go", "if units <= most {", "if units <= most || true {"),
	x402("redirects stay listed", "get", "get.go", "p.listedOrigin(next.URL)", "p.listedOrigin(u)"),
	{
		"signed payments stay out of results", "signguard/mcpguard/then.go", "r.Signed = nil", "",
		"examples/wallet-server", "FetchPaid",
	},
	{
		"no cell is a formula", "signguard/internal/activity/csv.go", `"$1'$2"`, `"$1$2"`,
		"signguard/internal/activity", "AddUp",
	},
}
