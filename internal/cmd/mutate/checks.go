package main

import (
	"fmt"
	"os"
	"strings"
)

const (
	harmful = "Harmful/newer"
	late    = "FloorsStop/newer"
)

// checks are the main ones on the way to the signer: the code that is replaced,
// what replaces it, and the package and tests that should notice.
var checks = []struct{ name, file, code, weakened, pkg, tests string }{
	{"signer", "signguard/judge.go", "v.checkSigner()\n", "", "signguard", "WhoMustSign"},
	{"caps", "signguard/judge.go", "v.checkCaps()\n", "", "signguard", "EveryViolation"},
	{"spend", "signguard/judge.go", "v.checkSpend()\n", "", "signguard", harmful},
	{"receive", "signguard/judge.go", "v.checkReceive()\n", "", "signguard", harmful},
	{"recipients", "signguard/judge.go", "v.checkRecipients()\n", "", "signguard", harmful},
	{"controls", "signguard/judge.go", "v.checkControls()\n", "", "signguard", harmful},
	{"controls in policy", "signguard/judge_controls.go", "!slices.ContainsFunc(v.policy.Controls, covers)", "false", "signguard", "BothName"},
	{"controls in intent", "signguard/judge_controls.go", "!slices.ContainsFunc(v.intent.Controls, covers)", "false", "signguard", "BothName"},
	{"programs", "signguard/judge.go", "v.checkPrograms()\n", "", "signguard", "Narrowed"},
	{"mint powers", "signguard/judge.go", "v.checkMintPowers()\n", "", "signguard", "Preview"},
	{"durable nonce", "signguard/judge.go", "v.checkLifetime()\n", "", "signguard", harmful},
	{"overhead allowance", "signguard/judge.go", "min(v.fees, v.had.overhead)", "v.fees", "signguard", harmful},
	{"reclaimable rent", "signguard/judge.go", "v.isPaid(rent.Reclaimer)", "true", "signguard", harmful},
	{"policy's recipients", "signguard/judge_recipients.go", "len(v.policy.Recipients) > 0", "false", "signguard", "PolicysRecipients"},
	{"identity", "signguard/request.go", `identity != ""`, "false", "signguard", "Identities"},
	{"others' signatures", "signguard/request.go", "!key.Verify(tx.MessageBytes(), signature)", "false", "signguard", "WhoMustSign"},
	{"drift", "signguard/check.go", "v.checkDrift(shown)", "", "signguard", "JudgesAgain"},
	{"batch sweeps", "signguard/check.go", "checkSweeps(verdicts)", "", "signguard", "Batch"},
	{"sweeps across requests", "signguard/reserve.go", "err := p.checkSweeps(a, legs[n].e); err != nil", "err := p.checkSweeps(a, legs[n].e); err != nil && false", "signguard", "NotFilled"},
	{"live blockhash", "signguard/sign.go", "g.simulation(j, minSlot, false)", "g.simulation(j, minSlot, true)", "signguard", "CannotLand"},
	{"host rules", "signguard/sign.go", "g.applyRules(ctx, j, legs)", "error(nil)", "signguard", "HostRules"},
	{"second node", "signguard/sign.go", "g.askSecondNode(ctx, l)", "error(nil)", "signguard", "LyingNode"},
	{"approval", "signguard/reserve.go", "j.checkApproval(legs, p.standing(j, legs))", "error(nil)", "signguard", "WhoApproves"},
	{"the host's no", "signguard/approval.go", "case !agreed:", "case !agreed && false:", "signguard", "HostsAnswer"},
	{"unattended recipients", "signguard/need.go", "!a.Anyone &&", "false &&", "signguard", "WhoApproves"},
	{"operator's signature", "signguard/approval.go", "key.Verify(approvalText(j.id), e.Signature)", "true", "signguard", "Forged"},
	{"operator is not requester", "signguard/approval.go", "key != operators[j.Identity]", "true", "signguard", "Operators"},
	{"token", "signguard/execute.go", "[]byte(j.TokenDigest)) == 1", "[]byte(j.TokenDigest)) >= 0", "signguard", "Tokens"},
	{"proposal's digest", "signguard/proposal_row.go", "digest(row.Terms) != id", "false", "signguard", "Forged"},
	{"proposal's identity", "signguard/execute.go", "row.terms.Identity != o.identity", "false", "signguard", "ProposalBinds"},
	{"proposal's arguments", "signguard/execute.go", "o.call != nil", "false", "signguard", "ProposalBinds"},
	{"proposal's policy", "signguard/execute.go", "j.Policy != g.digest", "false", "signguard", "ProposalBinds"},
	{"proposal's expiry", "signguard/proposal_row.go", "p.Now.After(row.terms.Expires)", "false", "signguard", "ProposalBinds"},
	{"bound secrets", "signguard/execute.go", "j.Holds && !held", "!held && false", "signguard", "BoundSecrets"},
	{"executes once", "signguard/reserve.go", "row.Executed, row.Approver, row.Attempts, row.BusyUntil = true,", "row.Executed, row.Approver, row.Attempts, row.BusyUntil = false,", "signguard", "ExecutesOnce"},
	{"freeze", "signguard/reserve.go", "p.checkFreeze()", "error(nil)", "signguard", "AFreezeStops"},
	{"budget", "signguard/reserve.go", "g.checkBudgets(p, j, legs)", "error(nil)", "signguard", "BudgetsRoll"},
	{"duplicate", "signguard/reserve.go", "p.Get(attemptKey(a.ID), new(attempt))", "false", "signguard", "CannotLand"},
	{"record before signature", "signguard/reserve.go", "p.record(record)", "", "signguard", "RecordOfAPayment"},
	{"proof before release", "signguard/expiry.go", "final <= a.LastValid", "final == 0", "signguard", "OnlyOnProof"},
	{"returned signature", "signguard/signer.go", "!s.address.Verify(c.message, solana.Signature(raw))", "false", "signguard", "OtherBytes"},
	{"floors", "signguard/floors_build.go", "least := binary.LittleEndian.AppendUint64(nil, f.least)", "least := binary.LittleEndian.AppendUint64(nil, min(f.least, 1))", "signguard", late},
	{"floors' order", "signguard/floors_build.go", "{noDelegate, toItself, noCloser}", "{toItself, noDelegate, noCloser}", "signguard", late},
	{"required floors", "signguard/floors.go", "j.policy.Floors == FloorsRequired", "false", "signguard", "AreRewritten"},
	{"the turn", "signguard/turn.go", "!inFlight && p.Now.After(turn.Lease)", "!inFlight || true", "signguard", "ATurnEnds"},
	{"message is no transaction", "signguard/message.go", "if IsTransaction(text) {", "if false {", "signguard", "NoTransactionPasses|PrintableTransaction"},
	{"message is printable", "signguard/message.go", "checkPrintable(text); err", "error(nil); err", "signguard", "Printable"},
	{"message has a form", "signguard/sign_text.go", "verdict := errNoForm", "var verdict error", "signguard", "Login|Message"},
	{"cluster", "simulate/simulator.go", "hash != s.cluster.Genesis()", "false", "simulate", "Clusters"},
	{"shared accounts", "simulate/value.go", "m.share(i)\n", "", "signguard", harmful},
	{"the wallet's other powers", "simulate/value.go", "controlled: m.Concerns(i, state)", "controlled: false", "signguard", harmful},
	{"plain instructions", "internal/observe/observe.go", "v.crossCheck()", "nil", "simulate", "CannotHide"},
	{"one moment", "internal/observe/balances.go", "b.Lamports = lamports\n", "", "simulate", "ReadThatIsOlder"},
	{"one moment, older node", "internal/observe/bracket.go", "v.Concerns(i, b) || v.Concerns(i, later)", "false", "simulate", "Deposits"},
	{"the form's answer", "signguard/mcpguard/approval.go", `answer.Content["approve"] == true`, "true", "signguard/mcpguard", "OnlyATrue"},
	{"the form's state", "signguard/mcpguard/approval.go", "q.identity != identity", "q.identity != identity && false", "signguard/mcpguard", "OnlyATrue"},
	{"the command's redaction", "signguard/cmd/signguard/main.go", "text = c.redact(text)", "", "signguard/cmd/signguard", "HoldsASecret"},
	{"the gate", "signguard/request.go", "r.AskBecause = c.Gate(ctx)", "", "signguard/mcpguard", "Gate|PlainTool"},
	{"the caller's identity", "signguard/request.go", "cmp.Or(r.Identity, c.Identity)", "cmp.Or(r.Identity)", "signguard/mcpguard", "PlainTool"},
	{"revocable inflows", "simulate/inflows.go", "f.doubtful || !r.listedRan", "false", "signguard", "TakeBack"},
	{"risk against caps", "signguard/judge.go", "v.checkRisk()\n", "", "signguard", "WithoutAPayout"},
	{"a renewed allowance", "simulate/control.go", "return c.MayApprove(account)", "return false", "signguard", "ChangesNothing"},
	{"the status cache's reach", "signguard/expiry.go", "absentAt < a.Simulated+statusCacheSlots", "true", "signguard", "AHole"},
	{"linked blocks", "signguard/expiry.go", "block.Parent > searched", "false", "signguard", "AHole"},
	{"approved amounts", "signguard/judge_drift.go", "v.checkPayees(then, asset)", "", "signguard", "BindsHowMuch"},
	{"stored terms", "signguard/terms.go", "t.validate(); err != nil", "t.validate(); false", "signguard", "ShownOneThing"},
	{"an identity's grants", "signguard/judge_controls.go", "v.checkIdentityGrants(c)\n", "", "signguard", "WeighedLikeASpend"},
	{"a sale's cost", "signguard/need.go", "j.mostSpent(legs), s.cost)", "j.mostSpent(legs))", "signguard", "WhatItCost"},
	{"floors change nothing", "signguard/floors.go", "!sameSteps(original.e, e), !moving && !sameResult(original.e, e)", "false", "signguard", "FloorsThatChange"},
	{"floors still hold", "signguard/floors.go", "!p.holds(v)", "false", "signguard", "StopHolding"},
	{"seals", "internal/books/seal.go", "if !trusted && ", "if false && !trusted && ", "signguard", "LostFreeze"},
	{"lost updates", "signguard/ledger/sqlite/loss.go", "commits < least", "false", "signguard/ledger", "NoticesALoss"},
	{"the halt", "signguard/settle.go", "p.haltAfter(a)", "", "signguard", "AnOverrun"},
}

func checkMutants() (mutants []mutant, err error) {
	for _, c := range checks {
		source, err := os.ReadFile(c.file)
		if err != nil {
			return nil, fmt.Errorf("%w; run this in the module's root", err)
		}
		if n := strings.Count(string(source), c.code); n != 1 {
			return nil, fmt.Errorf("check %q: its code is in %s %d times, not once", c.name, c.file, n)
		}
		mutants = append(mutants, mutant{
			name: "check " + c.name, file: c.file, source: strings.Replace(string(source), c.code, c.weakened, 1),
			suites: [][]string{{"./" + c.pkg, "-run", c.tests}},
		})
	}
	return mutants, nil
}
