// Mutate proves that the tests can fail. It removes each redaction call and each main check in turn, and expects a
// test to notice. The mutants are compiled together through go's -overlay flag, and a variable of the environment
// turns one on. No file of the checkout is changed.
//
//	go run ./internal/cmd/mutate [-list] [PATTERN]
//
// # Mutants
//
// A mutant is the code with one protection taken out. "go run ./internal/cmd/mutate" makes one for each row of
// the files checks_*.go, and one for each call of a function in "standIns" (redactions.go). It fails
// unless a test notices each.
//
//   - "caught": The named test fails with the mutant, and passes without it.
//   - MISSED: No test noticed. Write one, or delete the protection if it guards nothing.
//   - BROKEN: The mutant doesn't compile, the tests crashed, or the test fails without the mutant too.
//   - "its code is in FILE 0 times": The row's text no longer matches the source. Nothing runs until it does.
//
// The mutants are compiled once, through "go build -overlay", so the checkout holds no switch. The overlay gives each
// mutated function or variable a twin, and SIGNSAFE_MUTANT turns one twin on. Two kinds of mutant cost a build of their
// own: one that isn't within a single function or variable, such as a changed constant, and one in a function that
// calls "recover". A program that a test builds gets the mutant with no switch, so it is mutated in any environment.
//
// A redaction call is hunted with its own package's tests. If another package's tests cover it, name that one in
// "testedThrough".
package main
