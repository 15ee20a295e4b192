// Package policy says what may be signed: the caller's [Intent], the operator's [Policy], and the table of rules
// that holds a transaction's effects to both.
//
// It does no I/O, and reads no clock. Whatever a verdict needs from outside is fetched first and passed in, so equal
// input always gives an equal verdict. Most programs use its names through package signguard.
package policy
