// Package signsafe is the root of a library for programs that hold a Solana
// key on behalf of a model. Whatever the model asks, the open folder contains
// or a third-party API returns, the key signs only what its operator allowed.
//
// The root package is empty. Start with one of these:
//
//   - signguard decides whether a transaction or a login text may be signed, and signs it.
//   - signguard/mcpguard puts the guard behind MCP tools.
//   - signguard/operator builds a guard from the operator's settings and policy file.
//   - signguard/guardtest runs a real local chain for tests.
//   - simulate reports what a transaction would do to a wallet.
//   - configsafe loads settings, keys and secrets, and pins endpoints.
package signsafe
