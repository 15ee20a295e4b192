// Package record holds what a guard shows and keeps, and its words for them: the [Preview] and [Proposal] that a
// person approves, the [Receipt] of what became of one, and the audit [Record].
//
// None of them holds a secret, except where a field says so. Most programs use these names through package signguard.
package record
