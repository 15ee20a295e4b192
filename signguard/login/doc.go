// Package login says which texts may be signed, and talks to a service's login endpoint. It holds no key.
//
// A signature on a login challenge can be a signature on a transaction, or a login to another service. So a text is
// signed only if it is no transaction, is printable, and fits a [Form] that the host wrote into its program.
// Most programs use these names through package signguard.
package login
