package record

import "github.com/signsafe/signsafe/signguard/policy"

// Vitals are what a wallet has open.
type Vitals struct {
	// Budgets are all that the policy gives the wallet, its identities, its tools and its origins.
	Budgets []BudgetUse
	// Pending counts the proposals that wait for an approval.
	Pending int
	// Unknown and Signed count the transactions of those statuses that the guard still asks the chain about.
	Unknown, Signed int
}

// A Decision is what a guard made of a request.
type Decision struct {
	// Verdict is "signed", "pending", "refused" or "error".
	Verdict string
	// Code is a refusal's first. It is empty where the host turned the request away before the guard saw it.
	Code policy.Code
}
