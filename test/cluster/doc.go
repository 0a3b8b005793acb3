// Package cluster holds the tests that put ownerrbac's answers to a real API server.
package cluster
