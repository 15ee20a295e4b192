package signsafe

import (
	"strings"
	"testing"
)

// limitTests names the test of each limit that docs/limits.md or a package's comment states.
var limitTests = map[string]string{
	"A transaction": "TestOnlyAWholeTransactionDecodes",
	"Transactions, co-signers or bound secrets in a request": "TestRequestsPastALimit",
	"Assets, recipients or exceptions in an intent":          "TestRequestsPastALimit",
	"A request's arguments; its idempotency key":             "TestRequestsPastALimit",
	"A transfer's memo; the accounts that its hook lists":    "TestTheWordsOfTheRefusals",
	"An amount's text": "TestParse",
	"An identity's proposals that wait for approval":            "TestPendingProposalsAreLimitedPerIdentity",
	"All its proposals that are not executed":                   "TestOnlyWhatWaitsForAPersonCountsAsPending",
	"Pending proposals that hold secrets":                       "TestHeldSecretsAreBounded",
	"A message to sign":                                         "TestMessageMustBePrintable",
	"Input of check and enforce":                                "TestEndlessInputIsRefused",
	"A reply; an inner call's data":                             "TestABadAnswerIsAnErrorNeverAZero",
	"A reply's nesting, values, token balances and inner calls": "TestRepliesPastALimit",
	"One call, with its retries":                                "TestRetries",
	"Waiting for a node that is behind":                         "TestLagIsWaitedOut",
	"Fallback URLs in the settings":                             "TestFallbackURLs",
	"Tries for a steady reading":                                "TestDepositsDuringTheCheckHideNothing",
	"An env file":                                               "TestEnvFileLimits",
	"A key file":                                                "TestBadKeys",
	"A policy file":                                             "TestLimits",
	"A profile":                                                 "TestEachLimitOfSizeIsExact",
	"An IDL to draft from":                                      "TestRefusals",
	"A proposal's lifetime; a budget's window":                  "TestFaultyPolicies",
	"Credentials in the identities file":                        "TestFullFile",
	"A redactor":                                                "TestRedactorLimits",
	"A pinned endpoint's request":                               "TestEndpointClient",
	"A key; a value":                                            "TestConformance",
	"A stalled holder of the PostgreSQL lock":                   "TestPostgres",
	"Records of refusals, proposals and notes":                  "TestHostileTrafficCannotFillTheDisk",
	"Records of logins":                                         "TestALoginPastItsQuotaIsNotSigned",
	"A message":                                                 "TestBadLinesAreAnsweredAndRecorded",
	"A guarded tool's arguments":                                "TestArgumentsHaveASizeLimit",
	"An identity's HTTP requests":                               "TestTooManyRequestsAreAnsweredAndRecorded",
	"Records of requests turned away at the transport":          "TestAFloodOfRejectionsIsCounted",
	"An identity's calls in flight":                             "TestCallsInFlightAreBounded",
	"An identity's sessions":                                    "TestSessions",
	"An identity's unanswered forms":                            "TestQuestionsAreBounded",
	"A guarded tool's wait":                                     "TestSlowChainGivesProgressThenUnknown",
	"Tokens in wallet-server's balances":                        "TestBalancesAreBounded",
	"What it reads of a server":                                 "TestOutputPastTheLimitIsNotPassed",
	"Tests for the key inside long binary values":               "TestPastTheBudgetWholeKeysAreStillFound",
	"Entries of a list; fields of a tool":                       "TestListsPastTheLimitsAreNotPassed",
	"A request to the local node":                               "TestBadRequests",
}

func TestEveryLimitHasItsTest(t *testing.T) {
	tests := sources(t, true)
	for limit, name := range limitTests {
		if !strings.Contains(tests, "\nfunc "+name+"(") {
			t.Errorf("%s: there is no %s", limit, name)
		}
	}
}
