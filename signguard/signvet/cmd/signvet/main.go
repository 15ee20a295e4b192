// Command signvet finds signing that bypasses signguard. Run it on packages,
// or through go vet:
//
//	signvet ./...
//	go vet -vettool="$(which signvet)" ./...
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/signsafe/signsafe/signguard/signvet"
)

func main() { singlechecker.Main(signvet.Analyzer) }
