package servertest

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/npmcache"
)

//go:embed ts/client.js ts/package.json ts/package-lock.json
var driver embed.FS

// install puts the driver and its pinned packages in the user's cache, unless they are there.
var install = sync.OnceValues(func() (string, error) {
	script, _ := driver.ReadFile("ts/client.js")
	lock, _ := driver.ReadFile("ts/package-lock.json")
	name := fmt.Sprintf("mcp-clients-%.6x", sha256.Sum256(append(script, lock...)))
	dir, err := npmcache.Entry(name, func(dir string) error {
		files, _ := fs.Sub(driver, "ts")
		err := os.CopyFS(dir, files)
		if err != nil {
			return err
		}
		return npmcache.Install(context.Background(), dir)
	})
	if err != nil {
		return "", fmt.Errorf("install the TypeScript clients: %w", err)
	}
	return filepath.Join(dir, "client.js"), nil
})

func (c *Client) connectTypeScript(kind Kind, forms bool, url, credential string) {
	s := c.server
	script, err := install()
	Must(s.t, err)
	node := exec.Command("node", script)
	node.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS=") // it uses no TLS, and starts faster without them
	node.Stderr = &s.Seen
	stdin, err := node.StdinPipe()
	Must(s.t, err)
	stdout, err := node.StdoutPipe()
	Must(s.t, err)
	Must(s.t, node.Start())
	c.Close = func() {
		_ = stdin.Close()
		_, _ = io.Copy(&s.Seen, stdout)
		Must(s.t, node.Wait())
	}

	in, out := json.NewEncoder(stdin), json.NewDecoder(io.TeeReader(stdout, &s.Seen))
	exchange := func(line any) (*mcp.CallToolResult, error) {
		for err := in.Encode(line); ; {
			var event struct {
				Form, Error string
				Result      *mcp.CallToolResult
			}
			switch err = errors.Join(err, out.Decode(&event)); {
			case err != nil:
				return nil, err
			case event.Error != "":
				return nil, errors.New(event.Error)
			case event.Result != nil:
				return event.Result, nil
			case event.Form != "":
				err = in.Encode(c.show(event.Form))
			}
		}
	}
	c.call = func(params *mcp.CallToolParams) (*mcp.CallToolResult, error) { return exchange(params) }

	server, env := s.Command(), map[string]string{}
	for _, entry := range server.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	_, err = exchange(map[string]any{
		"v1": kind.Library == "ts1", "newest": kind.Newest, "forms": forms,
		"url": url, "credential": credential, "command": server.Path, "cwd": server.Dir, "env": env,
	})
	Must(s.t, err)
}
