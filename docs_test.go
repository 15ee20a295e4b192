package signsafe

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/simulate"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sources returns the text of the module's test files, or of its other Go files.
func sources(t *testing.T, tests bool) string {
	var all strings.Builder
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && strings.HasSuffix(path, "_test.go") == tests {
			all.WriteString(read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// each returns the first group of every match, and requires at least one.
func each(t *testing.T, pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func TestTheREADMEsCodeIsCompiled(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	compiled := squeeze(read(t, "example_test.go") + read(t, "example_mcp_test.go"))
	const goBlock = "(?s)```go\n(.*?)```"
	for _, block := range append(each(t, goBlock, read(t, "README.md")), each(t, goBlock, read(t, "docs/wallet.md"))[0]) {
		for part := range strings.SplitSeq(block, "\n\n") {
			if !strings.Contains(compiled, squeeze(part)) {
				t.Errorf("the examples lack:\n%s", part)
			}
		}
	}
}

func TestEveryRefusalCodeIsDocumented(t *testing.T) {
	for _, code := range each(t, `\bCode\w+ +(?:signguard\.)?Code = "(\w+)"`, sources(t, false)) {
		if !strings.Contains(read(t, "docs/refusals.md"), "`"+code+"`") {
			t.Errorf("%s is missing", code)
		}
	}
}

func manual() []string {
	pages, _ := filepath.Glob("docs/*.md")
	return append(pages, "README.md", "SECURITY.md")
}

func TestTheManualsPoliciesLoad(t *testing.T) {
	const address = "A8wo62seX92kWfK19NtFxM2tJ4s3Z6x8J23s2ZH63tMk"
	filled := strings.NewReplacer(`"ADDRESS"`, `"`+address+`"`, `"PUBLIC_KEY"`, `"`+address+`"`,
		"SECOND_KEY", solana.NewWallet().PublicKey().String(), "THIRD_KEY", solana.NewWallet().PublicKey().String())
	for _, page := range []string{"console", "policy", "recipes", "service", "x402"} {
		for _, block := range each(t, "(?s)```toml\n(.*?)```", read(t, "docs/"+page+".md")) {
			path := filepath.Join(t.TempDir(), page+".toml")
			if err := os.WriteFile(path, []byte(filled.Replace(block)), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := operator.LoadPolicy(t.Context(), path, simulate.Mainnet, nil); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheManualStaysShort(t *testing.T) {
	words := 0
	for _, page := range manual() {
		words += len(strings.Fields(read(t, page)))
	}
	if words > 17_000 {
		t.Errorf("it has %d words; move detail to the packages' comments", words)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range manual() {
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(read(t, page), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := `(?im)^#\W+` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`; link[2] != "" && !regexp.MustCompile(heading).MatchString(read(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}
