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
package configsafe
