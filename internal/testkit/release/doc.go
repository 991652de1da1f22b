// Package release has only tests. They guard what a release promises: the
// import graph, the command line, stored data, the manual and the install.
package release
