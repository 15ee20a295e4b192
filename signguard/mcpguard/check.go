package mcpguard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/safetext"
)

// CheckTools is for a client, or a deployment's test. It performs the handshake,
// and fails unless the server offers exactly the expected tools. It calls none.
// cancel_proposal, which can only stop a payment, is never unexpected.
func CheckTools(ctx context.Context, transport mcp.Transport, expected ...string) error {
	client := mcp.NewClient(&mcp.Implementation{Name: "signsafe-check", Version: "1"}, nil)
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return fmt.Errorf("handshake: %w", err)
	}
	defer session.Close()
	const maxUnexpected = 16
	var unexpected []string
	missing := slices.Compact(slices.Sorted(slices.Values(expected)))
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("list the tools: %w", err)
		}
		if i := slices.Index(missing, tool.Name); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
			continue
		}
		if tool.Name == cancelTool {
			continue
		}
		unexpected = append(unexpected, safetext.Quote(tool.Name, 128))
		if len(unexpected) == maxUnexpected {
			break
		}
	}
	if len(missing)+len(unexpected) > 0 {
		return fmt.Errorf("the server's tools are not the expected ones: missing [%s], unexpected [%s]",
			strings.Join(missing, " "), strings.Join(unexpected, " "))
	}
	return nil
}
