package main

// Where the guard's checks are.
const (
	inPolicy  = "signguard/policy/"
	inStage   = "signguard/internal/stage/"
	inJournal = "signguard/internal/journal/"
	inFloor   = "signguard/internal/floor/"
	inFixed   = "simulate/fixed.go"
	realtest  = "signguard/internal/realtest"
	inSettle  = "signguard/internal/settle/"
)

// guard is a check that the tests of package signguard should notice.
func guard(name, tests, file, code, weakened string) check {
	return check{name, file, code, weakened, "signguard", tests}
}

// rule takes one rule out of the table of rules.
func rule(name, tests string) check {
	const apply = "rule.check(v)"
	return guard(name, tests, inPolicy+"rules.go", apply, `if rule.name != "`+name+`" { `+apply+` }`)
}

// guardChecks are in the pipeline and the packages beneath it.
var guardChecks = []check{
	rule("signer", "WhoMustSign"),
	rule("caps", "EveryViolation"),
	rule("spend", harmful),
	rule("risk", "WithoutAPayout"),
	rule("receive", harmful),
	rule("recipients", harmful),
	rule("controls", harmful),
	rule("programs", "Narrowed"),
	rule("mint powers", "Preview"),
	rule("lifetime", harmful),
	rule("drift", "JudgesAgain"),
	rule("sweeps", "Batch"),
	rule("actions", "HoldAToolToItsJob"),
	rule("opaque", "OpaqueModes"),
	rule("credits", "MoreThanTheWalletPays"),
	guard("asking about the opaque", "OpaqueModes", inStage+"need.go", "Opaque == policy.OpaqueAsk &&", `Opaque == "?" &&`),
	guard("asking about an item", "AnItemLeaves", inStage+"need.go", "case c.spendsItem():", "case false:"),
	guard("controls in policy", "BothName",
		inPolicy+"controls.go", "!slices.ContainsFunc(v.Policy.Controls, covers)", "false"),
	guard("controls in intent", "BothName",
		inPolicy+"controls.go", "!slices.ContainsFunc(v.Intent.Controls, covers)", "false"),
	guard("an identity's grants", "WeighedLikeASpend", inPolicy+"controls.go", "v.checkIdentityGrants(c)\n", ""),
	guard("overhead allowance", harmful, inPolicy+"verdict.go", "min(v.Fees, v.Remaining.Overhead)", "v.Fees"),
	guard("reclaimable rent", harmful, inPolicy+"verdict.go", "v.isPaid(rent.Reclaimer)", "true"),
	guard("policy's recipients", "PolicysRecipients", inPolicy+"recipients.go", "len(v.Policy.Recipients) > 0", "false"),
	guard("identity", "Identities", inPolicy+"limits.go", `identity != ""`, "false"),
	guard("approved amounts", "BindsHowMuch", inPolicy+"drift.go", "v.checkPayees(shown, asset)", ""),

	guard("others' signatures", "WhoMustSign", inStage+"order.go", "!key.Verify(tx.MessageBytes(), signature)", "false"),
	guard("live blockhash", "CannotLand", inStage+"simulated.go", "o.ahead && o.Refreshes()", "!o.ahead || o.Refreshes()"),
	guard("required floors", "AreRewritten",
		inStage+"passed.go", "o.limits.Policy.Floors == policy.FloorsRequired", "false"),
	guard("floors change nothing", "FloorsThatChange", inStage+"floored.go",
		"!floor.SameSteps(original.Effects, c.Effects), !moving && !floor.SameResult(original.Effects, c.Effects)",
		"false"),
	guard("floors still hold", "StopHolding", inStage+"floored.go", "!plan.Holds(final.Verdict)", "false"),
	guard("fixed: rent has room", "NoRoomForThatRent", inStage+"passed.go",
		"&& floor.HasRoomForRent(tx.Verdict, s.effects[:i])", ""),
	guard("fixed: rent is reserved", "Fixed", inStage+"passed.go", "!tx.Fixed && record", "record"),
	guard("fixed: listed instructions", "Fixed", inFixed, "if !m.isFixed(c) {", "if false {"),
	guard("fixed: no tables", "Fixed", inFixed, "if hasTables ||", "if hasTables && false ||"),
	guard("fixed: plain mints", "Fixed", inFixed, " && mint.Mint.IsPlain()", ""),
	guard("fixed: associated accounts", "Fixed", inFixed, " || !associated(key, a.Token.Owner, a)", ""),
	guard("fixed: the recipient", "Fixed", inFixed, "m.mayChangeOwner(c.To)", "false"),
	guard("fixed: the node hides nothing", "Fixed", inFixed, "if m.MovesJustWhatIsStated() {", "if true {"),
	guard("fixed: a batch's rent", "Fixed", inStage+"passed.go", " && s.hasRoomForBatchRent(batch)", ""),
	guard("approval", "WhoApproves", inStage+"consent.go", `n.reason != "" &&`, "false &&"),
	guard("unattended recipients", "WhoApproves", inPolicy+"thresholds.go", "!own.Anyone &&", "false &&"),
	guard("a sale's cost", "WhatItCost", inStage+"need.go", "c.MostSpent(), s.Cost,", "c.MostSpent(),"),
	guard("the host's no", "HostsAnswer", inStage+"approval.go", "if !agreed {", "if !agreed && false {"),
	guard("operator's signature", "Forged",
		inStage+"approval.go", "e.Signs(rows.ApprovalText(id))", "true"),
	guard("operator is not requester", "Operators",
		inStage+"approval.go", "slices.Contains(requestersKeys, e.Signer())", "len(requestersKeys) == 0"),
	guard("token", "Tokens", inStage+"approval.go", "TokenDigest)) == 1", "TokenDigest)) >= 0"),
	guard("floors", late, inFloor+"stock.go", "AppendUint64(nil, n)", "AppendUint64(nil, min(n, 1))"),
	guard("floors' order", late, inFloor+"stock.go", "{noDelegate, toItself,", "{toItself, noDelegate,"),
	guard("floors' fee", "TheirFee", inStage+"floored.go", "plan.WithFee(priced.Fee)", "plan"),
	guard("old rent", "Lowered", inFloor+"stock.go", "end = end.Add(k.guardedLamports(other))", "_ = other"),
	guard("Lighthouse's pin", "ImmutableOrPinned", "signguard/internal/lighthouse/lighthouse.go",
		" && d.Slot == pinned", ""),
	guard("Lighthouse's notes", "ReachesTheNotes", inStage+"plan.go",
		"case o.limits.Policy.RelativeFloors &&", "case false &&"),
	guard("promised pins", "APinThatWas", inStage+"passed.go", "slices.Concat(bounds, o.lostPins(tx))", "bounds"),
	guard("planned pins", "APinThatWas", inStage+"floored.go", "if !p.plans[i].IsRelative() {", "if true {"),
	guard("stashes", "Stashed", inStage+"plan.go", "if stashes && !canBeAlone {", "if false {"),
	{"a batch's slack", inFloor + "slack.go",
		"room.Exceeds(share.slack[asset])", "false", "signguard/internal/floor", ""},
	{"relative floors", inFloor + "relative.go",
		".Sub(f.slack)", ".Sub(f.slack).Sub(1)", realtest, "Recorded/lighthouse"},

	guard("host rules", "HostRules", "signguard/pipeline.go", "g.applyHostRules(ctx, order, floored.Txs())", "error(nil)"),
	guard("second node", "LyingNode", "signguard/pipeline.go", "g.askSecondNode(ctx, floored.Txs())", "error(nil)"),
	guard("proposal's policy", "ProposalBinds", "signguard/order.go", "terms.Policy != c.digest", "false"),
	guard("bound secrets", "BoundSecrets", "signguard/order.go", "terms.NeedsHeldSecrets && !isHeld", "!isHeld && false"),
	{"the gate", "signguard/order.go", "r.AskBecause = who.Gate(ctx)", "", "signguard/mcpguard", "Gate|PlainTool"},
	{"the caller's identity", "signguard/order.go", ", who.Identity)", ")", "signguard/mcpguard", "PlainTool"},

	guard("freeze", "AFreezeStops", inJournal+"reserve.go",
		"tx.checkMaySign(order.Limits().Policy, order.Terms().Identity)", "error(nil)"),
	guard("budget", "BudgetsRoll", inJournal+"reserve.go", "tx.checkBudgets(order, floored.Txs())", "error(nil)"),
	guard("duplicate", "CannotLand", inJournal+"reserve.go", "tx.attempt(a.ID) != nil", "false"),
	guard("sweeps across requests", "NotFilled",
		inJournal+"reserve.go", "checked[i].Effects); err != nil", "checked[i].Effects); err != nil && false"),
	guard("record before signature", "RecordOfAPayment", inJournal+"reserve.go", "tx.record(r)", ""),
	guard("proposal's digest", "Forged", inJournal+"proposal.go", "|| row.ID != id {", "{\nreturn nil\n}\nrow.ID = id\nif false {"),
	guard("proposal's identity", "ProposalBinds",
		inJournal+"lookup.go", "row.Terms.Identity != asker.Identity", "false"),
	guard("proposal's arguments", "ProposalBinds", inJournal+"lookup.go", "asker.IsCall != nil", "false"),
	guard("proposal's expiry", "ProposalBinds", inJournal+"proposal.go", "tx.Now.After(row.Terms.Expires)", "false"),
	guard("executes once", "ExecutesOnce", inJournal+"proposal.go", "row.Executed = true", ""),
	guard("stored terms", "ShownOneThing", inJournal+"rows/proposal.go", "t.Validate(); err != nil", "t.Validate(); false"),
	guard("the turn", "ATurnEnds", inJournal+"turn.go", "a != nil && a.HoldsWallet()", "a == nil"),
	guard("sharers wait", "APaymentWaits", inJournal+"turn.go", "!isFree && !isHolder", "false && !isFree && !isHolder"),
	guard("floors wait", "NeverSent", inJournal+"turn.go", "a.Shares = !a.Nonce || !a.SignOnly", ""),
	guard("funds in flight", "CannotAllAfford", inJournal+"funds.go", "len(others) > 0 &&", "false &&"),
	guard("a cancelled proposal", "Cancel", inJournal+"proposal.go", "tx.end(row, record.StatusRefused)\n", ""),
	guard("the ceiling on priority fees", "WithinEveryLimit", inStage+"bid.go",
		"return min(o.terms.MaxPriorityFee, *ceiling)", "return max(o.terms.MaxPriorityFee, *ceiling, 1e9)"),
	guard("the ceiling after floors", "OrTheCeiling", inStage+"bid.go", "min(f.order.MaxPriorityFee(), ", "min(fee, "),
	guard("a bid's allowance", "PastTheAllowance", inStage+"bid.go", "final.Fees - final.Overhead", "uint64(0)"),
	guard("no sending while frozen", "AFreezeStopsTheSending", inSettle+"send.go", "= !frozen", "= !frozen || true"),
	guard("seals", "LostFreeze", inJournal+"books/seal.go", "if !trusted && ", "if false && !trusted && "),
	guard("the halt", "AnOverrun", inJournal+"outcome.go", "tx.haltAfter(a)", ""),

	guard("returned signature", "OtherBytes",
		"signguard/internal/door/door.go", "!k.address.Verify(message, solana.Signature(raw))", "false"),
	guard("proof before release", "OnlyOnProof", inSettle+"expiry.go", "final.height <= a.LastValid", "final.height == 0"),
	guard("the status cache's reach", "AHole", inSettle+"expiry.go", "w.absentAt < a.Simulated+statusCacheSlots", "true"),
	guard("linked blocks", "AHole", inSettle+"blocks.go", "block.parent > searched", "false"),

	guard("message is no transaction", "NoTransactionPasses|PrintableTransaction",
		"signguard/login/message.go", "if IsTransaction(text) {", "if false {"),
	guard("message is printable", "Printable", "signguard/login/message.go", "checkPrintable(text); err", "error(nil); err"),
	guard("message has a form", "Login|Message", "signguard/login/message.go", "plainForm(c.Form) == nil", "false"),
}
