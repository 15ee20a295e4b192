package signvet_test

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/signsafe/signsafe/signguard/signvet"
)

// The pass can join others in a multichecker of your own.
func Example() {
	analyzers := []*analysis.Analyzer{signvet.Analyzer}
	fmt.Println(analyzers, analysis.Validate(analyzers))
	// Output: [signvet] <nil>
}
