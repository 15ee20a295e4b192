// Package signvet is a go/analysis pass that finds signing that bypasses
// signguard, and env files that are read from the working directory.
//
//	go install github.com/signsafe/signsafe/signguard/signvet/cmd/signvet@latest
//	go vet -vettool="$(which signvet)" ./...
//
// It reports every use of a signing function, called or taken as a value. A
// comment silences its own line, or the next one if it stands alone:
//
//	//signvet:ignore the reason, which is required
//
// # What it reports
//
// A signing function is reported whether it is called or taken as a value.
//
//   - solana-go, under both of its import paths: PrivateKey.Sign, Transaction.Sign, Transaction.PartialSign.
//   - "crypto": Signer.Sign, MessageSigner.SignMessage, SignMessage.
//   - crypto/ed25519, and its twins in golang.org/x/crypto and curve25519-voi: Sign, PrivateKey.Sign.
//   - "configsafe": Key.Sign.
//   - godotenv: Loading with no path or a relative constant path, and importing "autoload".
//
// # What it can't see
//
// It reads the packages that you name. It does not see a dependency that signs, a call through reflection, another
// process, or a request to a remote signing service.
package signvet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"
)

// Analyzer is the pass. Its flag -tests extends it to _test.go files.
var Analyzer = &analysis.Analyzer{
	Name: "signvet",
	Doc:  "report signing that bypasses signguard, and env files read from the working directory",
	Run:  run,
}

var checkTests bool

func init() { Analyzer.Flags.BoolVar(&checkTests, "tests", false, "also check _test.go files") }

const (
	directive = "signvet:ignore"
	godotenv  = "github.com/joho/godotenv"
	useGuard  = "signs without the guard; use a signguard.Guard's Sign or SignMessage"
	useConfig = "the working directory, which whoever wrote the open folder controls; use configsafe.Load"
)

// signers lists what signs, by import path without a major version.
var signers = map[string][]string{
	"crypto":                                 {"Signer.Sign", "MessageSigner.SignMessage", "SignMessage"},
	"crypto/ed25519":                         {"Sign", "PrivateKey.Sign"},
	"golang.org/x/crypto/ed25519":            {"Sign"},
	"github.com/gagliardetto/solana-go":      solanaSigners,
	"github.com/solana-foundation/solana-go": solanaSigners,

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519": {"Sign", "PrivateKey.Sign"},
	"github.com/signsafe/signsafe/configsafe":               {"Key.Sign"},
}

var solanaSigners = []string{"PrivateKey.Sign", "Transaction.Sign", "Transaction.PartialSign"}

func run(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		if checkTests || !strings.HasSuffix(pass.Fset.File(file.Pos()).Name(), "_test.go") {
			c := checker{pass: pass, silenced: map[int]bool{}, calls: map[*ast.Ident]*ast.CallExpr{}}
			c.readDirectives(file)
			ast.Inspect(file, c.visit)
		}
	}
	return nil, nil
}

type checker struct {
	pass     *analysis.Pass
	silenced map[int]bool
	calls    map[*ast.Ident]*ast.CallExpr // by the name that is called
}

func (c *checker) line(pos token.Pos) int { return c.pass.Fset.PositionFor(pos, false).Line }

func (c *checker) report(node ast.Node, message string) {
	if !c.silenced[c.line(node.Pos())] {
		c.pass.Report(analysis.Diagnostic{Pos: node.Pos(), End: node.End(), Message: message})
	}
}

func (c *checker) readDirectives(file *ast.File) {
	code := map[int]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		if _, comment := n.(*ast.CommentGroup); n == nil || comment {
			return false
		}
		code[c.line(n.Pos())], code[c.line(n.End())] = true, true
		return true
	})
	for _, group := range file.Comments {
		for _, comment := range group.List {
			text, _, _ := strings.Cut(comment.Text[2:], "//")
			words := strings.Fields(strings.TrimSuffix(text, "*/"))
			switch line := c.line(comment.Pos()); {
			case len(words) == 0 || words[0] != directive:
			case len(words) == 1:
				c.pass.Reportf(comment.Pos(), "%s needs a reason after it", directive)
			case code[line]:
				c.silenced[line] = true
			default:
				c.silenced[c.line(group.End())+1] = true
			}
		}
	}
}

func (c *checker) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ImportSpec:
		if path, _ := strconv.Unquote(n.Path.Value); path == godotenv+"/autoload" {
			c.report(n, "godotenv/autoload reads .env from "+useConfig)
		}
	case *ast.CallExpr:
		switch fun := ast.Unparen(n.Fun).(type) {
		case *ast.Ident:
			c.calls[fun] = n
		case *ast.SelectorExpr:
			c.calls[fun.Sel] = n
		}
	case *ast.Ident:
		if fn, ok := c.pass.TypesInfo.Uses[n].(*types.Func); ok && fn.Pkg() != nil {
			c.checkUse(n, fn)
		}
	}
	return true
}

func (c *checker) checkUse(id *ast.Ident, fn *types.Func) {
	path, name := strings.TrimSuffix(fn.Pkg().Path(), "/v2"), fn.Name()
	recv := fn.Signature().Recv()
	if recv != nil {
		t := recv.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if named, ok := types.Unalias(t).(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	full := fn.Pkg().Name() + "." + name
	switch {
	case slices.Contains(signers[path], name), recv != nil && types.IsInterface(recv.Type()) && signsForSolana(fn):
		c.report(id, full+" "+useGuard)
	case path == godotenv:
		c.checkEnvFiles(id, name)
	}
}

// signsForSolana recognises a host's own interface over solana.PrivateKey:
// Sign([]byte) (solana.Signature, error).
func signsForSolana(fn *types.Func) bool {
	sig := fn.Signature()
	if fn.Name() != "Sign" || sig.Params().Len() != 1 || sig.Results().Len() != 2 {
		return false
	}
	result, ok := types.Unalias(sig.Results().At(0).Type()).(*types.Named)
	return ok && result.Obj().Name() == "Signature" && result.Obj().Pkg() != nil && strings.Contains(result.Obj().Pkg().Path(), "/solana-go") &&
		types.Identical(sig.Params().At(0).Type(), types.NewSlice(types.Typ[types.Byte]))
}

func (c *checker) checkEnvFiles(id *ast.Ident, name string) {
	if !slices.Contains([]string{"Load", "Overload", "Read", "Exec"}, name) {
		return
	}
	call := c.calls[id]
	if call == nil {
		c.report(id, "godotenv."+name+" as a value can be called with no path, and then reads "+useConfig)
		return
	}
	paths := call.Args
	if name == "Exec" || call.Ellipsis.IsValid() {
		switch list := ast.Unparen(call.Args[0]).(type) {
		case *ast.CompositeLit:
			paths = list.Elts
		default:
			if !c.pass.TypesInfo.Types[list].IsNil() {
				return
			}
			paths = nil
		}
	}
	if len(paths) == 0 {
		c.report(id, "godotenv."+name+" with no path reads .env from "+useConfig)
	} else if slices.ContainsFunc(paths, func(p ast.Expr) bool { return c.isRelative(p, 0) }) {
		c.report(id, "godotenv."+name+" with a relative path reads from "+useConfig)
	}
}

// isRelative reports whether path visibly starts in the working directory. It
// follows constants, concatenation, Join and a variable's first value.
func (c *checker) isRelative(path ast.Expr, depth int) bool {
	const maxDepth = 16
	if depth > maxDepth {
		return false
	}
	if v := c.pass.TypesInfo.Types[path].Value; v != nil && v.Kind() == constant.String {
		return !isAbsolute(constant.StringVal(v))
	}
	switch e := ast.Unparen(path).(type) {
	case *ast.BinaryExpr:
		return c.isRelative(e.X, depth+1)
	case *ast.Ident:
		value := c.firstValue(c.pass.TypesInfo.Uses[e])
		return value != nil && c.isRelative(value, depth+1)
	case *ast.CallExpr:
		fn := typeutil.StaticCallee(c.pass.TypesInfo, e)
		if fn == nil {
			return false
		}
		switch fn.FullName() {
		case "os.Getwd":
			return true
		case "path.Join", "path/filepath.Join", "path/filepath.Abs", "path/filepath.Clean", "path/filepath.Dir":
			return len(e.Args) > 0 && c.isRelative(e.Args[0], depth+1)
		}
	}
	return false
}

// firstValue returns the expression that a variable of this package is declared with.
func (c *checker) firstValue(obj types.Object) ast.Expr {
	for _, file := range c.pass.Files {
		if obj == nil || obj.Pos() < file.FileStart || obj.Pos() >= file.FileEnd {
			continue
		}
		path, _ := astutil.PathEnclosingInterval(file, obj.Pos(), obj.Pos()+1)
		if len(path) < 2 {
			return nil
		}
		var values []ast.Expr
		i := -1
		switch decl := path[1].(type) {
		case *ast.AssignStmt:
			values, i = decl.Rhs, slices.IndexFunc(decl.Lhs, func(e ast.Expr) bool { return e == path[0] })
		case *ast.ValueSpec:
			values, i = decl.Values, slices.IndexFunc(decl.Names, func(e *ast.Ident) bool { return e == path[0] })
		}
		if i >= 0 && i < len(values) {
			return values[i]
		}
	}
	return nil
}

// isAbsolute holds for any system's absolute paths, since the code may be built for another.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) ||
		len(path) >= 3 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}
