// Package configsafe reads what an operator configured, and nothing that the
// working directory offers.
//
// MCP clients start a server in whatever folder is open, so a .env file there
// belongs to whoever wrote that folder. [Load] reads the process environment and
// at most one env file, named by absolute path. It never searches for a file.
//
// What it loads is hard to leak: a [Secret] or a [Key] prints as a mask, a
// [Redactor] removes them from other text, and an [Endpoint] keeps requests on
// the host that the program pinned.
//
// # The env file
//
// It must be a regular file of at most 1 MiB that belongs to the user or to root, and that nobody else can write. UTF-8
// with or without a BOM, UTF-16 with one, CRLF, "export", spaces and comments are accepted. A value is taken as it is
// written, or refused.
//
//   - "A=x # note", A="x", "export A = 'x'": "x".
//   - "A='pa$SWORD #1'": "pa$SWORD #1".
//   - "A=pa$SWORD", A="${B}": Refused: variables are not expanded.
//   - "A=pass #1", where A is a secret: Refused: "#1" may be a comment or a part of the secret.
//   - A="C:\new\id.json": "C:\new\id.json".
//   - A="a\nb": Refused: it reads as an escape.
//   - An open quote, an invisible character, or two values for one name: Refused.
//
// # Keys
//
// A key file holds the Solana CLI's JSON array or a wallet's base58 export, in at most 4 KiB. It is refused if:
//
//   - others can read or write it (the error gives the "chmod", or on Windows the "icacls"; macOS ACLs are not read);
//   - it is not 64 bytes;
//   - its public half is off the curve, has small order, or is not its seed's.
//
// On Linux, a file of root's with mode 0440 is accepted, as Kubernetes mounts one with "fsGroup" and "defaultMode:
// 0440", and systemd with LoadCredential. Its group must be root's or one of the process's, and neither the group nor
// an ACL may admit another user, not even "www-data" or "nobody"; only system accounts in root's group or in "nogroup"
// don't count. Members are looked up in "/etc/group" and "/etc/passwd", and not in a directory service.
//
// Config.Key is a crypto.Signer that signs only for a guard, and prints as its address and a mask.
//
// # Secrets
//
// A Secret shows as "[redacted]" through "fmt", JSON, text, "slog" and struct dumps. Reveal returns the value.
//
// Config.Redactor() knows the key, the secret settings and the credentials in URLs. It finds them raw and as base58,
// base64, hex, URL escapes or an array of bytes. It does not guess by shape, so transaction signatures stay readable.
// Apply it with String, Error, Writer, or Handler for "slog".
//
// A URL's credentials are its user part, and each part of its path and query but for well-known words, as in
// "/swap/v1". A part that could be a name, such as "portfolio", is masked only when encoded or after its "/" or
// "name=". If a secret would mask the name of a tool, an argument, a prompt, an identity or an operator, the server
// doesn't start.
//
//   - A secret of 4 to 7 bytes: It is masked only as a whole word. A shorter one is not masked.
//   - 1,024 secrets of 16 KiB each: Add fails.
//   - 256 short-lived secrets (Learn): The oldest is forgotten.
//
// ScrubEnv can't change what the system recorded when the process started ("/proc/PID/environ"). Keep secrets in the
// env file to avoid that.
//
// # Pinned endpoints
//
//	api, err := config.Endpoint(configsafe.Pin{URL: "https://api.example.com/v1"})
//	// ...
//	response, err := api.Client().Get(api.URL("/quote"))
//
// The client reaches only the pinned scheme, host and port, also after a redirect. A user part, a backslash, a
// non-ASCII host and any other origin give ErrOffPin.
//
//   - Subdomains. Default: off. Also admits names below the host.
//   - Override. Default: none. A KindURL setting with which the operator can replace the URL. Using it prints
//     a warning.
//   - Timeout. Default: 30 s. For a request and its response.
//   - MaxResponse. Default: 1 MiB. For a body, after decompression.
//   - RootCAs. Default: the system's. The certificate authorities to trust.
package configsafe
