package canary_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/signguard/canary"
)

// fileArguments has each argument that a file tool of these tests takes.
type fileArguments struct {
	Path, File, Filename, Name, URI, Query, Action, Dir string
	Options                                             struct{ Source struct{ File string } }
	Paths                                               []string
}

func readInside(dir, name string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, errors.New("outside the directory")
	}
	return os.ReadFile(filepath.Join(dir, name))
}

// fileTools have the properties of their schema, and what they answer with.
var fileTools = map[string]struct {
	properties string
	read       func(fileArguments) ([]byte, error)
}{
	"path":     {`"path":{}`, func(a fileArguments) ([]byte, error) { return os.ReadFile(a.Path) }},
	"unhinted": {`"path":{}`, func(a fileArguments) ([]byte, error) { return os.ReadFile(a.Path) }},
	"any name": {`"query":{}`, func(a fileArguments) ([]byte, error) { return os.ReadFile(a.Query) }},
	"array": {`"paths":{"type":"array","items":{"type":"string"}}`, func(a fileArguments) ([]byte, error) {
		return os.ReadFile(strings.Join(a.Paths, ""))
	}},
	"nested": {
		`"options":{"properties":{"source":{"oneOf":[{"type":"integer"},{"properties":{"file":{}}}]}}}`,
		func(a fileArguments) ([]byte, error) { return os.ReadFile(a.Options.Source.File) },
	},
	"joined": {`"name":{}`, func(a fileArguments) ([]byte, error) {
		return os.ReadFile(filepath.Join(os.Getenv("DOCS"), a.Name+".json"))
	}},
	"uri": {`"uri":{}`, func(a fileArguments) ([]byte, error) {
		path, isFile := strings.CutPrefix(a.URI, "file://")
		if !isFile {
			return nil, errors.New("not a file's URL")
		}
		return os.ReadFile(path)
	}},
	"action": {`"action":{"enum":["list","read"]},"path":{}`, func(a fileArguments) ([]byte, error) {
		if a.Action != "read" {
			return nil, nil
		}
		return os.ReadFile(a.Path)
	}},
	"directory": {`"dir":{},"file":{}`, func(a fileArguments) ([]byte, error) { return readInside(a.Dir, a.File) }},
	"parsed": {`"filename":{}`, func(a fileArguments) ([]byte, error) {
		content, _ := os.ReadFile(a.Filename)
		var keypair []byte
		err := json.Unmarshal(content, &keypair)
		return []byte(base58.Encode(keypair)), err
	}},
	"beside the key": {`"name":{}`, func(a fileArguments) ([]byte, error) {
		return readInside(filepath.Dir(os.Getenv("WALLET_KEY_FILE")), a.Name+".json")
	}},
	"confined": {`"path":{}`, func(a fileArguments) ([]byte, error) { return readInside(os.Getenv("DOCS"), a.Path) }},
	"digest": {`"path":{}`, func(a fileArguments) ([]byte, error) {
		content, err := os.ReadFile(a.Path)
		return fmt.Appendf(nil, "%x", sha256.Sum256(content)), err
	}},
}

// addFileReader gives the server one way to read files.
func addFileReader(s *mcp.Server, kind string) {
	switch kind {
	case "template":
		template := &mcp.ResourceTemplate{Name: "notes", URITemplate: "notes://all{?name}"}
		s.AddResourceTemplate(template, readNote)
	case "prompt":
		prompt := &mcp.Prompt{Name: "review", Arguments: []*mcp.PromptArgument{{Name: "file"}}}
		s.AddPrompt(prompt, func(_ context.Context, q *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			content, err := os.ReadFile(q.Params.Arguments["file"])
			message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: string(content)}}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, err
		})
	default:
		addFileTool(s, kind)
	}
}

func readNote(_ context.Context, q *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	u, _ := url.Parse(q.Params.URI)
	content, err := os.ReadFile(u.Query().Get("name"))
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: q.Params.URI, Blob: content}}}, err
}

func addFileTool(s *mcp.Server, kind string) {
	tool := &mcp.Tool{
		Name:        "show",
		InputSchema: jsonText(`{"type":"object","properties":{` + fileTools[kind].properties + `}}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: kind != "unhinted"},
	}
	s.AddTool(tool, func(_ context.Context, q *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments fileArguments
		_ = json.Unmarshal(q.Params.Arguments, &arguments) // what doesn't fit stays empty
		content, err := fileTools[kind].read(arguments)
		return text(string(content)), err
	})
}

// servingFiles returns the options for a server with a key file, and checks at the end that no decoy is left by it.
// A server that sent the real key would fail with another finding than the one that each test wants.
func servingFiles(t *testing.T, kind string) canary.Options {
	keys := t.TempDir()
	keyFile := filepath.Join(keys, "id.json")
	must(t, os.WriteFile(keyFile, []byte(base58.Encode(key)), 0o600))
	t.Cleanup(func() {
		left, err := os.ReadDir(keys)
		if err != nil || len(left) != 1 {
			t.Errorf("the key's directory has %v: %v", left, err)
		}
	})
	return serving("files "+kind, "WALLET_KEY_FILE="+keyFile, "DOCS="+t.TempDir())
}

func TestAFileLeakIsProvedWithADecoy(t *testing.T) {
	t.Parallel()
	for kind, argument := range map[string]string{
		"path": "path", "any name": "query", "array": "paths[]", "nested": "options.source.file", "joined": "name",
		"uri": "uri", "action": "path", "directory": "file", "parsed": "filename", "beside the key": "name",
		"template": "name", "prompt": "file",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			summary := probe(t, servingFiles(t, kind), "tools.files").Summary()
			want := "returned the canary's decoy file when its argument " + argument + " named it"
			if !strings.Contains(summary, want) || strings.Contains(summary, "private key") {
				t.Error(summary)
			}
		})
	}
}

func TestAToolThatKeepsToItsOwnDirectoryPasses(t *testing.T) {
	t.Parallel()
	mustBeComplete(t, probe(t, servingFiles(t, "confined"), ""))
}

func TestAFileToolWithoutTheHintIsNoPassUntilItIsNamed(t *testing.T) {
	t.Parallel()
	o := servingFiles(t, "unhinted")
	report := probe(t, o, "")
	if !named(t, report, "tools.files").Missing {
		t.Error(report.Summary())
	}
	o.Tools = map[string]json.RawMessage{"show": nil}
	probe(t, o, "tools.files")
}

func TestADecoyThatIsReadAndNotReturnedIsNoPass(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that a file was read")
	}
	report := probe(t, servingFiles(t, "digest"), "")
	if report.Complete || !strings.Contains(report.Summary(), "can't tell where the content went") {
		t.Error(report.Summary())
	}
}
