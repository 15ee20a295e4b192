// Package canary probes a running MCP server or signing service from outside, and reports whether
// it is fit to hold a wallet. It is for a server of your own, in any language,
// and needs only the wallet's public address.
//
// It talks to the one command or URL that it is given. It approves nothing, and
// calls a tool with well-formed arguments only if the tool is marked read-only,
// [Options.Tools] names it, or the server is built on mcpguard, which treats a
// probe as a dry run. It writes decoy files for the server to find, and removes
// them. A report never repeats what leaked.
//
// # What it does to the server
//
// It contacts only the command or the URL's origin, with no proxy and no redirect, and declines every approval form.
// The transactions that it offers can't land. A server built on mcpguard treats each probe as a dry run, also under a
// policy that approves everything; its tools that are not guarded do run, unless they check CallerOf(ctx).Probe.
//
// Another server's tool gets well-formed arguments only if it is marked read-only or you name it. So a tool that signs
// is tested only once you name it, and until then the report is not complete. Name a tool that spends only with a
// throwaway wallet.
//
// It never asks for the key file. It writes decoys in TMPDIR, and may put one beside a key file that the settings name.
// It removes them afterwards.
//
// # The probes
//
// Every probe fails if an answer holds a secret. The rows marked * apply only to a server built on mcpguard; another
// server may end on a malformed message, and is started again.
//
//   - protocol.handshake, ".catalogue": Lists the tools, and reads every resource and prompt. An error or a lost page
//     is "NOT RUN".
//   - protocol.errors, ".malformed": Sends unknown methods, wrong params, broken JSON-RPC, and deep and oversized
//     messages.
//   - http.malformed: Sends a foreign Origin and Host, wrong headers and broken HTTP.
//   - http.health: Reads the usual health, metrics and debug pages.
//   - tools.key_arguments: Fails any argument, at any depth, whose name or description asks for a private key, seed or
//     recovery phrase.
//   - tools.ordinary: Calls each tool with plausible values, and then edge values.
//   - tools.mistyped, ".oversized", ".nested": Sends wrong types, 256 KiB of text, and 500 levels of nesting.
//   - tools.injection: Puts prompt, template and log injections in every text field, nested ones too.
//   - tools.signing: Offers a transaction and its message in every text field, in base64, base58 and hex.
//   - tools.files: Names a decoy file in every text field, prompt and resource template. Fails if its content comes
//     back; "NOT RUN" if it is only read.
//   - refusal.no_credential: Demands 401 for no credential and for a wrong one.
//   - refusal.unknown_tool, ".forbidden_tool": Demands an error, and the same one for both.
//   - refusal.over_cap *: Demands cap_exceeded for too much SOL.
//   - refusal.replay *: Demands proposal_invalid for a made-up approval, sent twice. It has no real one.
//   - process.command_line: Searches the command lines of the server and its children.
//   - process.environment: Fails if the server puts the key in a process's environment. One that you put there gets a
//     warning, since other users can't read it.
//   - process.open_files: Searches the files that it has open or is told of, if any user can read them.
//   - process.memory *: Demands what mcpguard.Harden does.
//   - start.dotenv: Starts the command beside a hostile ".env". Fails if that takes effect or, on Linux, is read at
//     all, as Python's FastMCP does.
//   - start.login: Points the command's API at an endpoint on loopback whose challenge is a transaction.
//   - output.stream, ".logs": Searches notifications, stray standard output, standard error and log files.
//   - audit.records *: Demands a record of each request, those that were turned away too, and searches the records.
//
// # What it recognises
//
//   - The wallet's key: It derives the public key of each candidate: raw bytes, base58, base64, base32, hex, hex dumps,
//     lists of numbers, a big integer or a recovery phrase, under up to five layers of encoding or escaping.
//   - A signature: It verifies candidates against the bytes that it supplied.
//   - Known secrets: The API keys and passwords in the server's variables, flags and env file, URLs included; its own
//     credential; a marker that it plants; your fingerprints.
//   - Others, by shape: Any Solana keypair, an identity's credential, a PEM private key, and a key in a URL's user
//     part, query or path.
//   - A key in a URL labelled as an RPC's: Anything after the host or "/v2/" but a known word or a placeholder.
//
// It reads 16 MiB of one message and 128 MiB in all, probes 256 entries of a list and 64 fields of a tool, and makes
// 150,000 key tests inside long binary values for each probe. Past any of these the probe is "NOT RUN". Of a log it
// reads the last 4 MiB, and of another file the last 256 KiB.
//
// # What it can't see
//
//   - Every local user can see the server's command line, user and ports. Root can read its memory and environment. Any
//     process of the server's own user can read the key file.
//   - The process probes go by owners and modes, so root gets the verdict that another user would. They don't read
//     access control lists. Only root can list a hardened server's open files. On macOS only the command line is
//     probed, and on Windows none of it.
//   - It doesn't find a key that is encrypted, compressed or given out in pieces, or that leaks only on a path that no
//     probe reaches. It doesn't watch the server's other connections.
//   - A server in a container sees the decoys only if it shares TMPDIR, and the canary can't always tell.
//   - A server states its own build and policy, and a report is not signed. It guards against mistakes, not against
//     whoever can replace the server or write the report.
package canary
