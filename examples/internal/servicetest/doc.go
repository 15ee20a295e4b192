// Package servicetest tests the built "signguard serve" from outside, with the clients that its manual names.
package servicetest
