package signsafe

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/signsafe/signsafe/"

// list returns a template's words for each of the module's packages.
func list(t *testing.T, field string) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	return packages
}

func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// layers are the core, from the top down. A package may import only those of later layers, and ./internal.
var layers = [][]string{
	{"./signguard"},
	{"./signguard/internal/door", "./signguard/internal/settle", "./signguard/internal/transfer"},
	{"./signguard/internal/journal", "./signguard/internal/listed"},
	{"./signguard/internal/stage", "./signguard/internal/journal/books", "./signguard/internal/memory"},
	{"./signguard/internal/floor", "./signguard/internal/journal/rows", "./signguard/login", "./signguard/internal/policydiff"},
	{"./signguard/record", "./signguard/internal/refuse", "./signguard/internal/lighthouse"},
	{"./signguard/policy"},
	{"./signguard/internal/spell"},
	{"./simulate", "./configsafe"},
	{"./simulate/profile"},
}

func TestTheCoreImportsDownwards(t *testing.T) {
	imports := list(t, "Imports")
	for i, layer := range layers {
		below := slices.Concat(layers[i+1:]...)
		for _, pkg := range layer {
			if len(imports[pkg]) == 0 {
				t.Fatalf("%s is not listed", pkg)
			}
			for _, path := range imports[pkg] {
				if strings.HasPrefix(path, "./") && !under(path, "./internal") && !slices.Contains(below, path) {
					t.Errorf("%s imports %s", pkg, path)
				}
			}
		}
	}
}

// Wrapping a wallet must pull in no SQL driver and no MCP SDK.
func TestTheCoreImportsLittle(t *testing.T) {
	allowed := []string{
		".", "golang.org/x", "github.com/gagliardetto/solana-go", "github.com/mr-tron/base58",
		"filippo.io/edwards25519", "github.com/joho/godotenv",
	}
	imports := list(t, "Imports")
	core := append(list(t, "Deps")["./signguard"], "./signguard")
	for _, pkg := range core {
		if under(pkg, "modernc.org", "github.com/jackc", "github.com/modelcontextprotocol", "testing") {
			t.Errorf("the core depends on %s", pkg)
		}
		for _, path := range imports[pkg] {
			standard := !strings.Contains(strings.Split(path, "/")[0], ".")
			if !standard && !under(path, allowed...) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

func TestOnlyThePipelineReachesTheKeyAndTheLedger(t *testing.T) {
	importers := map[string][]string{
		"./signguard/internal/door": {"./signguard"},
		"./signguard/internal/journal": {
			"./signguard", "./signguard/internal/door", "./signguard/internal/settle", "./signguard/internal/live",
			"./signguard/console",
		},
		"./signguard/internal/journal/books": {"./signguard/internal/journal"},
	}
	for pkg, imports := range list(t, "Imports") {
		for _, path := range imports {
			if importers[path] != nil && !slices.Contains(importers[path], pkg) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

// A verdict and a plan of floors must depend on their arguments alone.
func TestTheRulesDoNoIO(t *testing.T) {
	imports := list(t, "Imports")
	for _, pkg := range []string{"./signguard/policy", "./signguard/internal/floor", "./internal/explain"} {
		for _, path := range imports[pkg] {
			if under(path, "context", "os", "io", "net", "crypto/rand", "math/rand", "./internal/node") {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	for pkg, deps := range list(t, "Deps") {
		for _, dep := range deps {
			var wrong bool
			switch {
			case under(pkg, "./signguard/internal/edge"):
				wrong = under(dep, "./signguard/mcpguard", "github.com/modelcontextprotocol")
			case !strings.HasPrefix(dep, "./"):
			case under(pkg, "./internal"):
				wrong = !under(dep, "./internal")
			case under(pkg, "./signguard/guardtest"):
				wrong = !under(dep, "./signguard/guardtest", "./internal/npmcache")
			case under(pkg, "./signguard/canary"):
				wrong = under(dep, "./signguard/mcpguard", "./signguard/ledger")
			case under(pkg, "./signguard/mcpguard", "./signguard/operator", "./signguard/ledger"):
				wrong = under(dep, "./examples", "./signguard/cmd", "./signguard/guardtest")
			}
			if wrong {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
}
