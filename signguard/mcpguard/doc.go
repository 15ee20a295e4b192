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
//
// # Repeats with no key
//
// The ledger lists a call until its outcome has gone to a client that still waits for it, or for a day. So the list
// outlasts a cancellation, a dropped connection, a restart and an "unknown" status, and replicas share it.
//
//   - The same call, with no key, while the first is listed: It gets the earlier result, whose message says so. Nothing
//     more is paid.
//   - The same payment in other words, or with a key added, or beside the running call: A person must approve it, and
//     the form warns.
//   - The same payment within ten minutes of an answer that it may have missed: The same. That is one that took over 10
//     seconds, was cancelled late, or was written after the client closed its end.
//   - The same payment after it got the outcome, or when both have keys of their own: A new payment.
//
// Only a key is safe in every case: the server can't tell that a quick answer was lost after it was written, or if it
// is killed just as it writes. A host on another MCP library gets the list through Request.DeliveryKey,
// Guard.Undelivered and Guard.SetDelivery.
//
// # Limits and records
//
// Messages, rates, sessions and waits are limited. Every request but a plain "ping" is recorded before it is served,
// and is not served if the ledger can't be written. Past an identity's daily quota of audit notes they are only
// counted.
//
// The SDK's errors quote the request, so fixed texts take their place. A handler's own errors are only redacted. To
// tell the two apart when a tool or a prompt fails with invalid params, the host asks the server for tools/list or
// prompts/list, and your own middleware sees that request.
//
// # Hardening
//
// Call mcpguard.Harden() first in "main", and Config.ScrubEnv() once the settings are loaded.
//
//   - A core dump. On Linux: None is written. On macOS: None is written.
//   - Processes of the same user. On Linux: No memory, environment, open files or debugger. On macOS: As the system
//     allows.
//   - Child processes. On Linux: No secret settings in their environment. On macOS: The same.
//
// On Windows only the last holds. The command line, the listening port and the process's resource use stay visible to
// all, and root sees everything. The environment is readable for the moment before Harden runs, and in the client's own
// settings, so keep secrets in the env file. An agent with a shell as the same user can still read the key file: run
// the server as another user.
package mcpguard
