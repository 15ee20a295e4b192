// Package realtest holds only tests. They run the guard on deployed third-party
// programs: live where the makers publish the program on npm, and otherwise
// against recorded node replies. docs/real-programs.md says how to add a case
// and how to remake the recordings.
package realtest
