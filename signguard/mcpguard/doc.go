// Package mcpguard puts a [signguard.Guard] behind the tools of an MCP server
// that is built on the official Go SDK.
//
// A guarded tool's handler builds transactions and states their intent. It
// never signs, and never holds whoever approves. The [Host] has the guard check
// the request, shows the simulated effects to the person at the client, and
// executes it if they agree. See [AddTool].
//
// The Host also stands between the whole server and its clients, the tools that
// it doesn't guard included. It records every request, holds each identity to
// its own tools, resources and prompts, survives panics and malformed input, and
// redacts all that leaves. For that the server must be served through
// [Host.Serve], [Host.Transport] or [Host.Handler]: it answers nobody else.
package mcpguard
