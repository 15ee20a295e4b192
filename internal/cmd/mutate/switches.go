package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// switchVariable holds the number of the mutant that is on.
const switchVariable = "SIGNSAFE_MUTANT"

// switchFile is added to each package that has a mutant.
const switchFile = `package %s

import "os"

var mutantOn = os.Getenv("` + switchVariable + `")

func mutantPick[T any](number string, mutated, original T) T {
	if mutantOn == number {
		return mutated
	}
	return original
}
`

// A switched mutant leaves the original declaration in place, and adds a mutated twin at the end of its file.
// The original hands over to the twin while the mutant is on:
//
//	func f(a A) B { if mutantOn == "7" { return mutant7(a) }; … }
//	var v = mutantPick("8", mutant8, …)
type switched struct {
	mutant
	pkg        string
	insertions map[int]string // by offset in the source; none has a line break, so line numbers stay true
	twin       string
}

// switchFor returns false unless the mutation lies within one function's body or one variable's value.
func switchFor(m mutant, number int) (switched, bool) {
	file, err := parser.ParseFile(token.NewFileSet(), m.file, m.source, parser.SkipObjectResolution)
	if err != nil {
		return switched{}, false
	}
	s := switched{mutant: m, pkg: file.Name.Name}
	// Outer nodes come first, and the first that holds the mutation is a declaration of the package.
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil && s.within(node.Body) {
				s.divertFunction(node, number)
				return s, !recovers(node.Body)
			}
		case *ast.GenDecl:
			if node.Tok == token.VAR && s.within(node) {
				ok := s.divertVariable(node, number)
				return s, ok
			}
		}
	}
	return switched{}, false
}

func (s *switched) divertFunction(f *ast.FuncDecl, number int) {
	name := fmt.Sprint("mutant", number)
	declared := name
	called := name
	receiver, receiverName := s.named(f.Recv)
	if receiver != "" {
		declared = "(" + receiver + ") " + name
		called = receiverName + "." + name
	}
	typeParameters, typeArguments := s.named(f.Type.TypeParams)
	if typeParameters != "" {
		declared += "[" + typeParameters + "]"
		called += "[" + typeArguments + "]"
	}
	parameters, arguments := s.named(f.Type.Params)
	results := s.source[offset(f.Type.Params.End()):offset(f.Body.Pos())]
	s.twin = fmt.Sprintf("func %s(%s)%s%s", declared, parameters, results, s.mutated(f.Body))

	handOver := fmt.Sprintf("return %s(%s)", called, arguments)
	if f.Type.Results.NumFields() == 0 {
		handOver = fmt.Sprintf("%s(%s); return", called, arguments)
	}
	s.insertions = map[int]string{
		offset(f.Body.Lbrace) + 1: fmt.Sprintf(`if mutantOn == "%d" { %s };`, number, handOver),
	}
}

func (s *switched) divertVariable(declaration *ast.GenDecl, number int) bool {
	for _, spec := range declaration.Specs {
		for _, value := range spec.(*ast.ValueSpec).Values {
			if s.within(value) {
				s.twin = fmt.Sprintf("var mutant%d = %s", number, s.mutated(value))
				s.insertions = map[int]string{
					offset(value.Pos()): fmt.Sprintf(`mutantPick("%d", mutant%[1]d, `, number),
					offset(value.End()): ")",
				}
				return true
			}
		}
	}
	return false
}

// named returns the fields that a body can use, as a list of parameters and as the arguments that pass them on.
func (s *switched) named(fields *ast.FieldList) (parameters, arguments string) {
	if fields == nil {
		return "", ""
	}
	for _, field := range fields.List {
		fieldType := s.source[offset(field.Type.Pos()):offset(field.Type.End())]
		for _, name := range field.Names {
			if name.Name == "_" {
				continue
			}
			parameters += ", " + name.Name + " " + fieldType
			arguments += ", " + name.Name
			if strings.HasPrefix(fieldType, "...") {
				arguments += "..."
			}
		}
	}
	return strings.TrimPrefix(parameters, ", "), strings.TrimPrefix(arguments, ", ")
}

func (s *switched) within(node ast.Node) bool {
	return offset(node.Pos()) <= s.start && s.end <= offset(node.End())
}

func (s *switched) mutated(node ast.Node) string {
	return s.apply(offset(node.Pos()), offset(node.End()))
}

// offset is right for the first file of a file set.
func offset(position token.Pos) int { return int(position) - 1 }

// recovers reports whether a function calls recover itself. Its twin would be one call too deep to stop a panic,
// and a test would then fail for a reason other than the mutation.
func recovers(body *ast.BlockStmt) bool {
	found := false
	ast.Inspect(body, func(node ast.Node) bool {
		name, isName := node.(*ast.Ident)
		if isName && name.Name == "recover" {
			found = true
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral
	})
	return found
}

// sourcesWith returns, by path, the text of every file that the switches change or add.
// The compiler reports an error in the twin of mutant 7 as one in the file "mutant-7".
func sourcesWith(switches map[int]switched) map[string]string {
	sources := map[string]string{}
	insertions := map[string]map[int]string{}
	for _, number := range slices.Sorted(maps.Keys(switches)) {
		s := switches[number]
		if insertions[s.file] == nil {
			insertions[s.file] = map[int]string{}
			sources[s.file] = s.source
			sources[filepath.Join(filepath.Dir(s.file), "mutant_switch.go")] = fmt.Sprintf(switchFile, s.pkg)
		}
		sources[s.file] += fmt.Sprintf("\n//line mutant-%d:1\n%s\n", number, s.twin)
		for at, text := range s.insertions {
			insertions[s.file][at] += text
		}
	}
	for file, texts := range insertions {
		for _, at := range slices.Backward(slices.Sorted(maps.Keys(texts))) {
			sources[file] = sources[file][:at] + texts[at] + sources[file][at:]
		}
	}
	return sources
}
