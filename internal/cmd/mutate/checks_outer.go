package main

// inside is a part of package simulate that the recordings of real programs should notice.
func inside(name, file, code, weakened string) check {
	return check{name, "simulate/" + file, code, weakened, "signguard/internal/realtest", "RecordedPrograms"}
}

// repeat is a part of package mcpguard that keeps a call with no idempotency key from paying twice.
func repeat(name, file, code, weakened, tests string) check {
	return check{name, "signguard/mcpguard/" + file, code, weakened, "signguard/mcpguard", tests}
}

// outerChecks are in the simulation, the ledger drivers and the ways in.
var outerChecks = []check{
	{"cluster", "simulate/simulator.go", "hash != s.cluster.Genesis()", "false", "simulate", "Clusters"},
	{"shared accounts", "simulate/value.go", "m.share(i)\n", "", "signguard", harmful},
	{"the wallet's other powers", "simulate/value.go", "controlled: m.Concerns(i, state)", "controlled: false", "signguard", harmful},
	{"plain instructions", "internal/observe/observe.go", "v.crossCheck()", "nil", "simulate", "CannotHide"},
	{"one moment", "internal/observe/balances.go", "start.Lamports = sim.PreBalances[i]\n", "", "simulate", "ReadThatIsOlder"},
	{"one moment, in pages", "internal/observe/bracket.go", "v.slots.Newest)", "v.slots.Oldest)", "simulate", "AnyPage"},
	{"a fallback's cluster", "internal/node/endpoint.go", "solana.Hash(*genesis) == e.genesis", "true",
		"internal/node", "UsedUnchecked"},
	{"one moment, older node", "internal/observe/bracket.go", "v.Concerns(i, earlier) || v.Concerns(i, later)", "false", "simulate", "Deposits"},
	{"the form's answer", "signguard/mcpguard/approval.go", `answer.Content["approve"] == true`, "true", "signguard/mcpguard", "OnlyATrue"},
	{"the form's state", "signguard/mcpguard/questions.go", "q.identity != identity",
		"q.identity != identity && false", "signguard/mcpguard", "OnlyATrue"},
	repeat("a lost result", "tool.go", "r.DeliveryKey = c.deliveryKey", "", "CancelledCall"),
	repeat("a cancelled call's result", "delivery.go", "c.wanted.Err() != nil", "false", "CancelledAsItEnds"),
	repeat("an unknown outcome", "delivery.go", "r.Status == signguard.StatusUnknown", "false", "UntilTheOutcome"),
	repeat("a late cancellation", "delivery.go", "v.(*visit).doubt(ctx)", "_ = v", "CrossesTheAnswer"),
	repeat("a slow answer", "delivery.go", "time.Since(c.arrived) > patience", "false", "SlowAnswer"),
	repeat("a call beside another", "delivery.go", "first.doubt(c.ctx)", "", "BesideARunningCall"),
	repeat("a failed write", "stdio.go", "err == nil)", "true)", "OnlyIfItIsWritten"),
	repeat("a doubtful repeat", "../internal/journal/delivery.go", `row.Terms.Warning != ""`, "true", "AnotherWay"),
	{"recipients that are no wallets", "simulate/measure.go", "m.nonWallets()\n", "", "signguard", "NoWallets"},
	{"the command's redaction", "signguard/cmd/signguard/main.go", "text = c.redact(text)", "", "signguard/cmd/signguard", "HoldsASecret"},
	{"revocable inflows", "simulate/inflows.go", "f.doubtful || !r.listedRan", "false", "signguard", "TakeBack"},
	{"a renewed allowance", "simulate/control.go", "return c.MayApprove(account)", "return false", "signguard", "ChangesNothing"},
	inside("what positions pay out", "inside.go", "m.draws()\n", ""),
	inside("items", "inside.go", "m.items()\n", ""),
	inside("a place that the wallet loses", "tripwires.go", "m.forgotten(r)\n", ""),
	inside("windfalls", "tripwires.go", "m.windfall(r, asset)", "_ = asset"),
	inside("proceeds passed on", "tripwires.go", "range m.bought", "range m.bought[:0]"),
	{"lost updates", "signguard/ledger/sqlite/loss.go", "commits < least", "false", "signguard/ledger", "NoticesALoss"},
}
