package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

const module = "github.com/signsafe/signsafe/"

// standIns replace each function that redacts, or that teaches the redactor a secret,
// by one that doesn't. Each takes the original as its first argument, so that it is still used.
var standIns = map[string]string{
	"(*configsafe.Redactor).String":    keepsText,
	"(*configsafe.Redactor).Error":     "func(_ any, err error) error { return err }",
	"(*configsafe.Redactor).Handler":   "func(_ any, h slog.Handler) slog.Handler { return h }",
	"(*configsafe.Redactor).Writer":    keepsWriter,
	"(*configsafe.Redactor).Add":       learnsNothing,
	"(*configsafe.Redactor).AddKey":    learnsNothing,
	"(*configsafe.Redactor).AddURL":    learnsNothing,
	"(*configsafe.Redactor).Learn":     learnsNothing,
	"(*signguard/mcpguard.Host).mask":  keepsText,
	"internal/credentials.Mask":        keepsText,
	"internal/node.withoutCredentials": "func(_ any, text string, _ any) string { return text }",

	"(*signguard/internal/journal.Journal).Clean": keepsLongText,
}

const (
	keepsText     = "func(_ any, text string) string { return text }"
	keepsLongText = "func(_ any, text string, _ int) string { return text }"
	learnsNothing = "func(_, _ any) error { return nil }"
	keepsWriter   = "func(_ any, w io.Writer) io.WriteCloser {" +
		" return struct{ io.Writer; io.Closer }{w, io.NopCloser(nil)} }"
)

// testedThrough names, for a package, the other one whose tests cover it.
var testedThrough = map[string]string{
	"./internal/node":               "./simulate",
	"./signguard/policy":            "./signguard",
	"./signguard/record":            "./signguard",
	"./signguard/login":             "./signguard",
	"./signguard/internal/floor":    "./signguard",
	"./signguard/internal/journal":  "./signguard",
	"./signguard/internal/door":     "./signguard",
	"./signguard/internal/settle":   "./signguard",
	"./signguard/internal/edge":     "./signguard/mcpguard",
	"./signguard/internal/keys":     "./signguard/operator",
	"./signguard/internal/settings": "./signguard/operator",
	"./signguard/internal/doctor":   "./signguard/cmd/signguard",
}

// redactionMutants finds the calls by type, so a new one needs no entry here.
func redactionMutants() ([]mutant, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		return nil, errors.Join(errors.New("the packages don't load"), err)
	}
	var mutants []mutant
	uncalled := maps.Clone(standIns)
	for _, pkg := range loaded {
		if pkg.Imports["testing"] != nil {
			continue // it supports tests, and guards nothing
		}
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				call, isCall := node.(*ast.CallExpr)
				if !isCall {
					continue
				}
				callee := calleeOf(pkg, call)
				if standIns[callee] == "" {
					continue
				}
				delete(uncalled, callee)
				m, err := replaceCall(pkg, call, standIns[callee])
				if err != nil {
					return nil, err
				}
				mutants = append(mutants, m)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(uncalled)) {
		log.Printf("note: nothing calls %s; if it was renamed, its calls are not mutated until its stand-in is", name)
	}
	return mutants, nil
}

// calleeOf returns the name of the called function as standIns would spell it, or "".
func calleeOf(pkg *packages.Package, call *ast.CallExpr) string {
	callee, isFunction := typeutil.Callee(pkg.TypesInfo, call).(*types.Func)
	if !isFunction {
		return ""
	}
	return strings.ReplaceAll(callee.FullName(), module, "")
}

// replaceCall turns f(arguments) into (standIn)(f, arguments).
func replaceCall(pkg *packages.Package, call *ast.CallExpr, standIn string) (mutant, error) {
	start := pkg.Fset.Position(call.Pos())
	parenthesis := pkg.Fset.Position(call.Lparen).Offset
	source, err := os.ReadFile(start.Filename)
	if err != nil {
		return mutant{}, err
	}
	dir := strings.TrimPrefix(pkg.PkgPath, module)
	relative := path.Join(dir, filepath.Base(start.Filename))
	return mutant{
		name:   fmt.Sprintf("redaction %s:%d:%d", relative, start.Line, start.Column),
		file:   start.Filename,
		source: string(source),
		start:  start.Offset,
		end:    parenthesis + 1,
		text:   fmt.Sprintf("(%s)(%s, ", standIn, source[start.Offset:parenthesis]),
		suites: suitesFor("./" + dir),
	}, nil
}

// suitesFor tries the likeliest tests first, then all, and the canary last.
func suitesFor(pkg string) []suite {
	var suites []suite
	for _, tests := range []string{"Redact|Secret|Leak|KeyNever|Mask|URL", "HostRules|Login", ""} {
		suites = append(suites, suite{pkg, tests})
		if testedThrough[pkg] != "" {
			suites = append(suites, suite{testedThrough[pkg], tests})
		}
	}
	return append(suites, suite{"./examples/internal/canarytest", "TestTheExamplesPass"})
}
