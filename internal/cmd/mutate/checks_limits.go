package main

const (
	inPyth = "internal/pyth/pyth.go"
	inLive = "signguard/internal/live/"
)

// live is a check that the tests of a running server's policy should notice.
func live(name, tests, code, weakened string) check {
	return check{name, inLive + "change.go", code, weakened, "signguard/internal/live", tests}
}

// limitChecks are those of dollars, of narrower rules, and of a policy that changes.
var limitChecks = []check{
	rule("dollars", "DollarCap"),
	rule("slippage", "ChoosesThePrice"),
	guard("a price's owner", "SoundPrice", inPyth, "a.Program != receiver ||", ""),
	guard("a price's verification", "SoundPrice", inPyth, "a.Data[levelAt] != fullyVerified", "false"),
	guard("a price's age", "SoundPrice", inPyth, "u.Time.Unix() < now.Add(-maxAge).Unix()", "false"),
	guard("a price's confidence", "SoundPrice", inPyth, "u.Confidence > u.Price/maxDoubt", "false"),
	guard("a fair price's floor", "FloorsHoldThePrice", inPolicy+"slippage.go", "v.demandFairPrice(priced)", "_ = priced"),
	guard("a loose spend in a trade", "FloorsHoldThePrice", inPolicy+"slippage.go", "v.lowerSpend(mayLeave)", ""),
	guard("losses only under a floor", "BudgetOfLosses", inJournal+"dollars.go",
		"record.IsEnforced(checked.Bounds, record.BoundReceive, asset)", "record.BoundReceive != \"\""),
	guard("a tool's trusted recipients", "OnlyNarrow", inPolicy+"thresholds.go", "p.To != nil &&", "false &&"),
	guard("an identity's expiry", "FrozenOrExpire", inJournal+"grants.go", "own.HasExpired(tx.Now)", "false"),
	guard("a renewed message", "CollectsItsApproval", inStage+"renew.go",
		"!bytes.Equal(same.MessageBytes(), proposed.MessageBytes())", "!bytes.Equal(same.MessageBytes(), same.MessageBytes())"),
	guard("a policy that changed meanwhile", "NewPolicy", "signguard/pipeline.go", "c.digest != g.digest()", "false"),
	guard("a stored policy's digest", "NewPolicy", "signguard/ruling.go", "old.Digest() == policyDigest &&", ""),
	live("a looser file waits", "OnlyAStricter", "!changes.AreLooser()", "true"),
	live("an acceptance is used once", "CountsOnce", "if isUsed ||", "if isUsed && false ||"),
	live("an acceptance is newer than the policy", "OutdatesAnAcceptance", "!a.Time.After(w.since) ||", ""),
	live("an acceptance is signed", "IsASignature", "!approval.HasOperators()", "true"),
}
