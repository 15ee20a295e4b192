package signsafe

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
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
	compiled := squeeze(read(t, "example_test.go"))
	for _, block := range each(t, "(?s)```go\n(.*?)```", read(t, "README.md")) {
		for part := range strings.SplitSeq(block, "\n\n") {
			if !strings.Contains(compiled, squeeze(part)) {
				t.Errorf("example_test.go lacks:\n%s", part)
			}
		}
	}
}

func TestEveryRefusalCodeIsDocumented(t *testing.T) {
	for _, code := range each(t, `\bCode\w+ +(?:signguard\.)?Code = "(\w+)"`, sources(t, false)) {
		if !strings.Contains(read(t, "docs/refusals.md"), "| `"+code+"` |") {
			t.Errorf("%s is missing", code)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md", "SECURITY.md") {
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
