//go:build !unix

package main

import "os"

// peakMemory is 0 where the system keeps no record of it.
func peakMemory(*os.ProcessState) int64 { return 0 }
