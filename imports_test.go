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

// Wrapping a wallet must pull in no SQL driver and no MCP SDK.
func TestTheCoreImportsLittle(t *testing.T) {
	imports, deps := list(t, "Imports"), list(t, "Deps")
	for _, core := range []string{"./configsafe", "./simulate", "./signguard"} {
		if len(imports[core]) == 0 {
			t.Fatalf("%s is not listed", core)
		}
		for _, path := range imports[core] {
			standard := !strings.Contains(strings.Split(path, "/")[0], ".")
			if !standard && !under(path, "./internal", "github.com/gagliardetto/solana-go", "github.com/mr-tron/base58", "filippo.io/edwards25519", "github.com/joho/godotenv") &&
				(core != "./signguard" || path != "./simulate" && path != "./configsafe") {
				t.Errorf("%s imports %s", core, path)
			}
		}
		for _, path := range deps[core] {
			if under(path, "modernc.org", "github.com/jackc", "github.com/modelcontextprotocol", "testing") {
				t.Errorf("%s depends on %s", core, path)
			}
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	for pkg, deps := range list(t, "Deps") {
		for _, dep := range deps {
			var wrong bool
			switch {
			case !strings.HasPrefix(dep, "./"):
			case under(pkg, "./internal"):
				wrong = !under(dep, "./internal")
			case under(pkg, "./signguard/guardtest"):
				wrong = !under(dep, "./signguard/guardtest")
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
