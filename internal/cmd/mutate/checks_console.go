package main

var consoleChecks = []check{
	guard("one person counts once", "AQuorumCounts", inStage+"approval.go", "slices.Contains(names, name)", "false"),
	guard("the policy's quorum", "CannotLowerAQuorum", inStage+"need.go", "a.operators >= n.quorum", "true"),
	inAssertion("an assertion's challenge", "client.Challenge != Challenge(text)"),
	inAssertion("an assertion's origin", "client.Origin != k.Origin"),
	inAssertion("a verified user", "authenticator[flagsAt]&userPresentAndVerified != userPresentAndVerified"),

	inConsole("signing in to view", "site.go", `case v.operator != "":`, "case true:", "AStrangerSees"),
	inConsole("a post's origin", "site.go", `r.Header.Get("Origin") != s.origin`, "false", "AnotherSiteCannot"),
	inConsole("a nonce is used once", "sessions.go", "if wasUsed ||", "if wasUsed && false ||", "ASignInWorksOnce"),
	inConsole("a session's key", "signin.go", "v.policy.Approval.OperatorOf(s.key) != s.operator", "false", "SessionEnds"),
	inConsole("the operator's own signature", "signin.go", "operator != v.operator", `operator == "?"`, "LiftingAFreeze"),
	inConsole("a looser file", "open.go", "f.isEnforced(ctx, next)", "true", "WritingThePolicyFile"),
}

func inAssertion(name, code string) check {
	return check{name, "internal/operatorkey/operatorkey.go", code, "false", "internal/operatorkey", "AnAssertion"}
}

func inConsole(name, file, code, weakened, tests string) check {
	return check{name, "signguard/console/" + file, code, weakened, "signguard/console", tests}
}
