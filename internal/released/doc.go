// Package released proves that programs written for an earlier release still compile. Its test files use every
// exported name of signguard and of the packages whose APIs mention signguard's types.
//
// It covers what apidiff (.ci/api) cannot: that tool takes an alias of a moved type for a break, and it does not
// look inside a type that an alias brings in from an internal package.
//
// If a line here stops compiling, a user's program does too, so fix the API and leave the line. The one exception
// is a new field in a struct, which Go's own promise of compatibility allows: treat it as signguard.Outcome is.
package released
