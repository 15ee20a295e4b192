package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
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
	"(*configsafe.Redactor).Writer":    "func(_ any, w io.Writer) io.WriteCloser { return struct{ io.Writer; io.Closer }{w, io.NopCloser(nil)} }",
	"(*configsafe.Redactor).Add":       learnsNothing,
	"(*configsafe.Redactor).AddKey":    learnsNothing,
	"(*configsafe.Redactor).AddURL":    learnsNothing,
	"(*configsafe.Redactor).Learn":     learnsNothing,
	"(*signguard.keeper).clean":        "func(_ any, text string, _ int) string { return text }",
	"(*signguard/mcpguard.Host).mask":  keepsText,
	"internal/credentials.Mask":        keepsText,
	"internal/node.withoutCredentials": "func(_ any, text string, _ any) string { return text }",
}

const (
	keepsText     = "func(_ any, text string) string { return text }"
	learnsNothing = "func(_, _ any) error { return nil }"
)

// redactionMutants finds the calls by type, so a new one needs no entry here.
func redactionMutants() (mutants []mutant, err error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		return nil, errors.Join(errors.New("the packages don't load"), err)
	}
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for _, pkg := range loaded {
		if pkg.Imports["testing"] != nil {
			continue // it supports tests, and guards nothing
		}
		for _, file := range pkg.Syntax {
			path := pkg.Fset.File(file.Pos()).Name()
			source, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for node := range ast.Preorder(file) {
				call, ok := node.(*ast.CallExpr)
				if !ok {
					continue
				}
				callee, ok := typeutil.Callee(pkg.TypesInfo, call).(*types.Func)
				if !ok || standIns[strings.ReplaceAll(callee.FullName(), module, "")] == "" {
					continue
				}
				start, open := pkg.Fset.Position(call.Pos()), pkg.Fset.Position(call.Lparen).Offset
				relative, _ := filepath.Rel(root, path)
				mutants = append(mutants, mutant{
					name: fmt.Sprintf("redaction %s:%d:%d", filepath.ToSlash(relative), start.Line, start.Column), file: path,
					source: fmt.Sprintf("%s(%s)(%s, %s", source[:start.Offset], standIns[strings.ReplaceAll(callee.FullName(), module, "")], source[start.Offset:open], source[open+1:]),
					suites: suitesFor("./" + strings.TrimPrefix(pkg.PkgPath, module)),
				})
			}
		}
	}
	return mutants, nil
}

// suitesFor tries the likeliest tests first, and the canary last.
func suitesFor(pkg string) [][]string {
	const likely = "Redact|Secret|Leak|KeyNever|Mask|URL"
	users := map[string][]string{
		"./internal/node":               {"./simulate"},
		"./signguard/internal/settings": {"./signguard/operator"},
		"./signguard/internal/doctor":   {"./signguard/cmd/signguard"},
	}
	var quick, whole [][]string
	for _, user := range append([]string{pkg}, users[pkg]...) {
		quick, whole = append(quick, []string{user, "-run", likely}), append(whole, []string{user})
	}
	return append(append(quick, whole...), []string{"./examples/internal/canarytest", "-run", "TestTheExamplesPass"})
}
