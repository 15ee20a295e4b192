// Package login says which texts may be signed, and talks to a service's login endpoint. It holds no key.
//
// A signature on a login challenge can be a signature on a transaction, or a login to another service. So a text is
// signed only if it is no transaction, is printable, and fits a [Form] that the host wrote into its program.
// Most programs use these names through package signguard.
//
// # Sign In With Solana
//
//	form := signguard.SignIn{Endpoint: api} // or Domain: "example.com"
//
// Only the domain and the address are required. Fields may come in any order, and the statement may have several lines.
// An unknown or repeated field is refused by name.
//
//   - Domain: Domain if that is set, and otherwise on the pin.
//   - Address: The wallet's.
//   - Statement: Statement, if that is set. Set it if the service gives statements any power.
//   - URI: On the pin, or on Domain.
//   - Version: "1".
//   - Chain ID: The guard's cluster: by name, by number ("1" or "101" is mainnet) or by genesis hash prefix, with or
//     without "solana:". Set ChainID for a service that writes the same one everywhere.
//   - Nonce: Nonce, if that is set.
//   - Issued At: At most MaxAge (10 minutes) old and 5 minutes ahead.
//   - Not Before: At most 5 minutes ahead.
//   - Expiration Time: In the future. MaxLifetime demands one, at most that far ahead.
//   - Resources: URIs, but not "urn:recap:", which delegates capabilities.
//
// # Logging in
//
// guard.Login gets a challenge, checks it, signs it and exchanges the signature, all at one pinned endpoint. The host
// supplies the shapes of the two requests.
//
//	token, err := guard.Login(ctx, signguard.Login{
//		Endpoint: api,
//		Form:     signguard.SignIn{},
//		Challenge: func(call *signguard.LoginCall, wallet solana.PublicKey) (signguard.Challenge, error) {
//			var reply struct{ Message, Nonce string }
//			err := call.Post("/auth/init", map[string]any{"address": wallet}, &reply)
//			return signguard.Challenge{Message: reply.Message, Nonce: reply.Nonce}, err
//		},
//		Exchange: func(call *signguard.LoginCall, proof signguard.LoginProof) (configsafe.Secret, error) {
//			var reply struct{ Token configsafe.Secret }
//			err := call.Post("/auth/verify", map[string]any{"nonce": proof.Nonce, "signature": proof.Signature}, &reply)
//			return reply.Token, err
//		},
//	})
//
// In detail:
//
//   - encodes its message: Set the challenge's Encoding to solana.EncodingBase58 or solana.EncodingBase64.
//   - sends only a nonce: Leave Message empty. The guard writes the text from the form, and proof.Message has it.
//   - answers in plain text: Pass a "*[]byte" as the reply.
//   - wants a form post: Pass url.Values as the body.
//   - wants an API key: Set it in call.Header.
//   - ties the nonce to a cookie: Do nothing: cookies last for the login.
//   - names another domain than its API's: Set SignIn.Domain.
//
// Each function makes exactly one request, so the nonce and the message come from one response. The guard's redactor
// learns the credential. Errors give the status, and never the URL or the response's body.
package login
